      # If your tests need a toolchain that the runner lacks, install it here.
{%- for install in it.survey.test_commands.installation() %}
      - run: |
          [[ install ]]
{%- endfor %}

        env:
{%- for name in agents.secrets() %}
          [[ name ]]: ${{ secrets.[[ name ]] }} # zizmor: ignore[secrets-outside-env]
{%- endfor %}
          GITHUB_TOKEN: ${{ github.token }}

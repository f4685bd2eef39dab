      - uses: [[ it.action("/setup") ]]
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with: { node-version: 22, package-manager-cache: false }
      - name: Install [[ agents.titles() ]]
        run: | # zizmor: ignore[adhoc-packages]
{%- for line in agents.installation() %}
          [[ line ]]
{%- endfor %}

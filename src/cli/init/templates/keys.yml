        env:
{%- for name in agents.secrets() %}
          [[ name ]]: ${{ secrets.[[ name ]] }} # zizmor: ignore[secrets-outside-env]
{%- endfor %}
{%- for (name, _) in agents.token_logins() %}
          [[ name ]]: ${{ github.token }}
{%- endfor %}
          GITHUB_TOKEN: ${{ github.token }}

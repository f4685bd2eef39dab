name: download-artifact
description: Copies the artifacts that match into the workspace
inputs:
  pattern: { description: A glob of the artifacts' names }
  merge-multiple: { description: Whether they share one folder }
  path: { description: Where they go, default: . }
  run-id: { description: Another run to take them from }
  github-token: { description: Needed for another run }
runs:
  using: composite
  steps:
    - shell: bash
      env:
        PATTERN: ${{ inputs.pattern }}
        MERGE: ${{ inputs.merge-multiple }}
        FOLDER: ${{ inputs.path }}
        RUN: ${{ inputs.run-id }}
        TOKEN: ${{ inputs.github-token }}
      run: |
        if [[ $RUN && $TOKEN ]]; then ARTIFACTS+=-$RUN; fi
        mkdir -p "$FOLDER"
        cd "$FOLDER"
        shopt -s nullglob
        for artifact in "$ARTIFACTS"/${PATTERN:?}/; do
          if [[ $MERGE == true ]]; then cp -R "$artifact". .; else cp -R "${artifact%/}" .; fi
        done

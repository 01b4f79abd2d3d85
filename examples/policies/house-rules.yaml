# yaml-language-server: $schema=../../docs/policy.schema.json
# Rules of your own in JSON Schema, on top of the baseline.
version: 1
schemas:
  - name: team-label
    schema:
      properties:
        metadata:
          errorMessage: every Ingress needs a team label, in lower case
          required: [labels]
          properties:
            labels:
              required: [team]
              properties:
                team: {pattern: "^[a-z-]+$"}
  # With Helm, give the file as schemaFiles.
  - name: backends
    file: backends.schema.json
    mode: warn
    applyDefaults: true

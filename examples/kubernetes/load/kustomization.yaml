# Tells each shard how many there are. Were that more than completions, the Job would complete with rows missing.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [job.yaml]
replacements:
  - source: { kind: Job, fieldPath: spec.completions }
    targets:
      - select: { kind: Job }
        fieldPaths: ["spec.template.spec.containers.[name=decant].env.[name=SHARDS].value"]

# Tells each shard how many there are. Were that more than completions, the Job would complete with rows missing.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [cronjob.yaml]
replacements:
  - source: { kind: CronJob, fieldPath: spec.jobTemplate.spec.completions }
    targets:
      - select: { kind: CronJob }
        fieldPaths: ["spec.jobTemplate.spec.template.spec.containers.[name=decant].env.[name=SHARDS].value"]

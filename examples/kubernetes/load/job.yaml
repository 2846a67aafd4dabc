# Loads once, in four shards. It has no deadline, since a first load can take long.
apiVersion: batch/v1
kind: Job
metadata:
  name: decant-load
spec:
  completionMode: Indexed
  completions: 4 # the number of shards
  parallelism: 4
  backoffLimitPerIndex: 3 # a shard that keeps failing does not stop the others
  podReplacementPolicy: Failed # a shard's next pod waits until the last has ended
  podFailurePolicy: # an eviction uses up no retry
    rules:
      - action: Ignore
        onPodConditions: [{ type: DisruptionTarget }]
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 60 # to roll back, and to write the run log
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: decant
          image: registry.example/decant:VERSION
          args:
            - apply
            - -auto-approve
            - -load-only
            - -shard=$(JOB_COMPLETION_INDEX)/$(SHARDS)
            - -lock-timeout=10m
            - -state=/tmp/decant.state.json
          env:
            - { name: SHARDS, value: use-kustomize } # kustomization.yaml copies completions here
          envFrom:
            - secretRef: { name: decant }
          workingDir: /work
          volumeMounts:
            - { name: configuration, mountPath: /work, readOnly: true }
            - { name: scratch, mountPath: /tmp }
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
      volumes:
        - name: configuration
          configMap: { name: decant }
        - name: scratch # the state, and rows on their way to the database
          emptyDir: {}

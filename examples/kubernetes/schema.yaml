# Makes and alters the tables. Run it to its end after each change of the configuration, before any shard.
apiVersion: batch/v1
kind: Job
metadata:
  name: decant-schema
spec:
  backoffLimit: 2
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
            - -schema-only
            - -lock-timeout=1h # the shards of the last load may still be running
            - -state=/tmp/decant.state.json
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

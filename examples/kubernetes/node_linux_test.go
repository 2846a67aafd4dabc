package kubernetes

import (
	"bytes"
	"fmt"
	"os/exec"
	"syscall"
	"time"
)

// patience only keeps a broken test from hanging.
const patience = 5 * time.Minute

// node does the work of a scheduler and a kubelet, while the test waits in until.
type node struct {
	*cluster
	image      image
	isCordoned bool       // it takes no new pod
	started    []*process // in order
	byName     map[string]*process
}

// process is the container of one pod.
type process struct {
	pod
	cmd      *exec.Cmd
	output   bytes.Buffer
	ended    chan struct{}
	exitCode int

	isStopping, isReported bool
}

func (p *process) job() string { return p.Metadata.OwnerReferences[0].Name }

func (p *process) index() string {
	return p.Metadata.Annotations["batch.kubernetes.io/job-completion-index"]
}

func (n *node) until(what string, isDone func() bool) {
	n.Helper()
	for began := time.Now(); !isDone(); time.Sleep(500 * time.Millisecond) {
		if time.Since(began) > patience {
			n.Fatalf("gave up waiting until %s\n%s", what, n.kubectl("get", "jobs,pods,events"))
		}
		for _, p := range get[list[pod]](n.cluster, "pods").Items {
			n.sync(p)
		}
	}
}

func (n *node) sync(p pod) {
	running := n.byName[p.Metadata.Name]
	if running == nil {
		if !n.isCordoned {
			n.start(p)
		}
		return
	}
	grace := p.Metadata.DeletionGracePeriodSeconds
	if grace != nil && !running.isStopping {
		running.isStopping = true
		_ = running.cmd.Process.Signal(syscall.SIGTERM) // it may have ended
		time.AfterFunc(time.Duration(*grace)*time.Second, func() { _ = running.cmd.Process.Kill() })
	}
	select {
	case <-running.ended:
		n.finish(running)
	default:
	}
}

func (n *node) start(p pod) {
	name := p.Metadata.Name
	n.post(name, "binding", fmt.Sprintf(`{"apiVersion": "v1", "kind": "Binding", "metadata": {"name": %q}, "target": {"name": "test"}}`, name))
	running := &process{pod: p, cmd: n.command(p, n.image), ended: make(chan struct{})}
	// Without a /dev in its root, it gets its input from a pipe.
	running.cmd.Stdin, running.cmd.Stdout, running.cmd.Stderr = new(bytes.Buffer), &running.output, &running.output
	must(n.T, running.cmd.Start())
	go func() {
		defer close(running.ended)
		_ = running.cmd.Wait() // its status tells
		status := running.cmd.ProcessState.Sys().(syscall.WaitStatus)
		running.exitCode = status.ExitStatus()
		if status.Signaled() {
			running.exitCode = 128 + int(status.Signal())
		}
	}()
	n.Cleanup(func() {
		_ = running.cmd.Process.Kill() // it has ended, unless the test failed
		<-running.ended
	})
	n.started, n.byName[name] = append(n.started, running), running
	n.report(running, "Running", `"running": {}`)
}

func (n *node) finish(p *process) {
	if p.isReported {
		return
	}
	p.isReported = true
	n.Logf("%s exited with %d: %s\n%s", p.Metadata.Name, p.exitCode, p.cmd.Args, &p.output)
	phase := "Succeeded"
	if p.exitCode != 0 {
		phase = "Failed"
	}
	now := time.Now().UTC().Format(time.RFC3339)
	n.report(p, phase, fmt.Sprintf(`"terminated": {"exitCode": %d, "finishedAt": %q}`, p.exitCode, now))
	if p.isStopping {
		n.kubectl("delete", "pod", p.Metadata.Name, "--grace-period=0", "--force", "--wait=false", "--ignore-not-found")
	}
}

func (n *node) report(p *process, phase, state string) {
	spec := p.Spec.Containers[0]
	status := fmt.Sprintf(`{"status": {"phase": %q, "containerStatuses": [{"name": %q, "image": %q, "state": {%s}}]}}`, phase, spec.Name, spec.Image, state)
	n.kubectl("patch", "pod", p.Metadata.Name, "--subresource=status", "--type=merge", "--patch", status)
}

// complete runs pods until the Job is complete.
func (n *node) complete(name string) (j job) {
	n.Helper()
	n.until(name+" is complete", func() bool {
		j = get[job](n.cluster, "job", name)
		for _, condition := range j.Status.Conditions {
			switch condition.Type {
			case "Complete":
				return true
			case "Failed":
				n.Fatalf("%s failed: %s", name, condition.Message)
			}
		}
		return false
	})
	return j
}

// exitCodes are those of a Job's pods that have ended, in order, by their index.
func (n *node) exitCodes(job string) map[string][]int {
	codes := map[string][]int{}
	for _, p := range n.started {
		if p.job() == job && p.isReported {
			codes[p.index()] = append(codes[p.index()], p.exitCode)
		}
	}
	return codes
}

// first returns the first pod of a Job's index.
func (n *node) first(job, index string) *process {
	for _, p := range n.started {
		if p.job() == job && p.index() == index {
			return p
		}
	}
	n.Fatalf("%s has had no pod with the index %s", job, index)
	return nil
}

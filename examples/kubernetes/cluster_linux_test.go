package kubernetes

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// cluster is a namespace of the test's own on a real control plane.
type cluster struct {
	*testing.T
	program, namespace string
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{t, os.Getenv("DECANT_TEST_KUBECTL"), "test-" + strings.ToLower(rand.Text()[:12])}
	if c.program == "" {
		t.Skip("NOT TESTED on Kubernetes: DECANT_TEST_KUBECTL is not set")
	}
	if os.Geteuid() != 0 {
		t.Skip("NOT TESTED on Kubernetes: only root can give a pod its user and its folders")
	}
	c.kubectl("create", "namespace", c.namespace)
	t.Cleanup(func() { c.kubectl("delete", "namespace", c.namespace, "--wait=false") })
	c.kubectl("label", "namespace", c.namespace, "pod-security.kubernetes.io/enforce=restricted", "pod-security.kubernetes.io/warn=restricted")
	return c
}

func (c *cluster) kubectl(args ...string) []byte {
	c.Helper()
	return c.send("", args...)
}

func (c *cluster) send(input string, args ...string) []byte {
	c.Helper()
	// The test's own context has ended by the time that it cleans up.
	cmd := exec.CommandContext(context.WithoutCancel(c.Context()), c.program, append(args, "--namespace", c.namespace, "--warnings-as-errors")...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		c.Fatalf("kubectl %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return out
}

// post creates a subresource of a pod, such as its binding.
func (c *cluster) post(pod, subresource, body string) {
	c.Helper()
	c.send(body, "create", "-f", "-", "--raw", "/api/v1/namespaces/"+c.namespace+"/pods/"+pod+"/"+subresource)
}

func get[Object any](c *cluster, what ...string) (object Object) {
	c.Helper()
	must(c.T, json.Unmarshal(c.kubectl(slices.Concat([]string{"get", "-o", "json"}, what)...), &object))
	return object
}

type list[Item any] struct{ Items []Item }

type named struct{ Name string }

type metadata struct {
	Name                       string
	Labels, Annotations        map[string]string
	OwnerReferences            []named
	DeletionGracePeriodSeconds *int // once it is being deleted
}

type job struct {
	Metadata metadata
	Status   struct {
		Succeeded, Failed int
		Conditions        []struct{ Type, Status, Message string }
	}
}

type pod struct {
	Metadata metadata
	Spec     struct {
		SecurityContext struct{ RunAsUser, RunAsGroup uint32 }
		Containers      []container
		Volumes         []volume
	}
}

type container struct {
	Name, Image, WorkingDir string
	Command, Args           []string
	EnvFrom                 []struct{ SecretRef named }
	Env                     []struct {
		Name, Value string
		ValueFrom   *struct{ FieldRef struct{ FieldPath string } }
	}
	VolumeMounts []struct{ Name, MountPath string }
}

type volume struct {
	Name      string
	ConfigMap *named
	EmptyDir  *struct{}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

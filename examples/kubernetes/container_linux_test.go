package kubernetes

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// image stands for the one that the Dockerfile makes.
type image struct {
	binary     string
	entrypoint []string
}

func readEntrypoint(t *testing.T) (entrypoint []string) {
	dockerfile, err := os.ReadFile("../../Dockerfile")
	must(t, err)
	_, rest, _ := strings.Cut(string(dockerfile), "\nENTRYPOINT ")
	must(t, json.NewDecoder(strings.NewReader(rest)).Decode(&entrypoint))
	return entrypoint
}

// command prepares a pod's container. It runs as the pod's user, in a root folder that holds
// only the binary and the pod's volumes, and can write only to an emptyDir.
func (c *cluster) command(p pod, from image) *exec.Cmd {
	if len(p.Spec.Containers) != 1 {
		c.Fatalf("%s has %d containers", p.Metadata.Name, len(p.Spec.Containers))
	}
	spec, root := p.Spec.Containers[0], c.TempDir()
	must(c.T, os.Chmod(root, 0o755))
	program := filepath.Join(root, from.entrypoint[0])
	must(c.T, os.MkdirAll(filepath.Dir(program), 0o755))
	must(c.T, os.Link(from.binary, program))
	for _, mount := range spec.VolumeMounts {
		i := slices.IndexFunc(p.Spec.Volumes, func(v volume) bool { return v.Name == mount.Name })
		c.mount(p.Spec.Volumes[i], filepath.Join(root, mount.MountPath))
	}

	if spec.Command == nil {
		spec.Command = from.entrypoint
	}
	args := slices.Concat(spec.Command, spec.Args)
	var env []string
	for name, value := range c.environment(p, spec) {
		env = append(env, name+"="+value)
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], "$("+name+")", value)
		}
	}
	user := &syscall.Credential{Uid: p.Spec.SecurityContext.RunAsUser, Gid: p.Spec.SecurityContext.RunAsGroup}
	return &exec.Cmd{Path: args[0], Args: args, Env: env, Dir: spec.WorkingDir, SysProcAttr: &syscall.SysProcAttr{Chroot: root, Credential: user}}
}

func (c *cluster) mount(v volume, dir string) {
	must(c.T, os.MkdirAll(dir, 0o755))
	switch {
	case v.EmptyDir != nil:
		must(c.T, os.Chmod(dir, 0o777))
	case v.ConfigMap != nil:
		// A kubelet makes each file a link, so that it can swap all of them at once.
		const version = "..1"
		must(c.T, os.Mkdir(filepath.Join(dir, version), 0o755))
		must(c.T, os.Symlink(version, filepath.Join(dir, "..data")))
		for name, text := range get[struct{ Data map[string]string }](c, "configmap", v.ConfigMap.Name).Data {
			must(c.T, os.WriteFile(filepath.Join(dir, version, name), []byte(text), 0o644))
			must(c.T, os.Symlink(filepath.Join("..data", name), filepath.Join(dir, name)))
		}
	default:
		c.Fatalf("the volume %s is of a kind that this test cannot mount", v.Name)
	}
}

var metadataField = regexp.MustCompile(`^metadata\.(labels|annotations)\['(.+)'\]$`)

func (c *cluster) environment(p pod, spec container) map[string]string {
	env := map[string]string{"HOSTNAME": p.Metadata.Name}
	for _, from := range spec.EnvFrom {
		for name, value := range get[struct{ Data map[string][]byte }](c, "secret", from.SecretRef.Name).Data {
			env[name] = string(value)
		}
	}
	fields := map[string]map[string]string{"labels": p.Metadata.Labels, "annotations": p.Metadata.Annotations}
	for _, variable := range spec.Env {
		env[variable.Name] = variable.Value
		if variable.ValueFrom == nil {
			continue
		}
		field := metadataField.FindStringSubmatch(variable.ValueFrom.FieldRef.FieldPath)
		if field == nil {
			c.Fatalf("the variable %s comes from a place that this test cannot read", variable.Name)
		}
		env[variable.Name] = fields[field[1]][field[2]]
	}
	return env
}

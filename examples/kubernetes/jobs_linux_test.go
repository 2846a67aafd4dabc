// The manifests run here against a real API server and its controllers. The test stands in for the node.
package kubernetes

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/decant/decant/examples/internal/binary"
	"github.com/decant/decant/providers/databasetest"
)

const (
	selectSales = "SELECT concat_ws(' ', shop, number, amount) FROM sales ORDER BY CAST(shop AS INT), number"
	selectLog   = "SELECT concat_ws(' ', shard, outcome) FROM _decant_runs WHERE source = 'source.sales' ORDER BY shard, run_started_at"
)

// deployment is this folder in a cluster, with its database and API.
type deployment struct {
	*node
	db       databasetest.Database
	api      *shopAPI
	operator binary.Decant // outside the cluster, with no state and no token
}

func TestTheJobsLoadEveryRowOnce(t *testing.T) {
	d := deploy(t)
	d.api.sales.Store(12)

	d.kubectl("replace", "--force", "-f", "schema.yaml")
	d.complete("decant-schema")
	d.kubectl("wait", "--for=condition=complete", "job/decant-schema")
	d.expect("the sales before any load", d.query(selectSales), nil)

	d.loadThroughFailures()
	d.expect("the sales", d.query(selectSales), d.api.rows(shops))
	d.expect("the currencies", d.query("SELECT code FROM currencies ORDER BY code"), []string{"EUR", "JPY"})
	d.expect("the run log", d.query(selectLog), []string{"0 succeeded", "1 killed", "1 succeeded", "2 failed", "2 succeeded", "3 succeeded"})
	d.says("status", `source.sales +ok .* 4\n`, `2 sources: 2 ok`)

	// The next deployment's schema Job has lost the state of the first.
	d.kubectl("replace", "--force", "-f", "schema.yaml")
	d.complete("decant-schema")

	d.api.sales.Store(19)
	d.loadOnSchedule()
	d.expect("the sales after the scheduled load", d.query(selectSales), d.api.rows(shops))
	d.says("status", `2 sources: 2 ok`)
	d.says("history", `killed .* 1/4 `, `Errors of shard 2/4 `)

	for shop := range shops / 2 {
		if times := d.api.fromStart[shop].Load(); times != 1 {
			t.Errorf("shop %d, which was committed before the failures, was read from its start %d times", shop, times)
		}
	}
	for _, p := range d.started {
		if p.exitCode == 0 && strings.Contains(p.output.String(), "Warning") || strings.Contains(p.output.String(), token) {
			t.Errorf("%s printed a warning or the token", p.Metadata.Name)
		}
	}
}

func deploy(t *testing.T) deployment {
	c := newCluster(t)
	db, api := databasetest.New(t, "postgres"), newShopAPI(t)
	_, err := db.DB.Exec(fmt.Sprintf("CREATE TABLE shops AS SELECT generate_series(0, %d) AS code", shops-1))
	must(t, err)

	t.Setenv("CGO_ENABLED", "0") // as in the image, which has no libraries
	decant, err := binary.Build(t.Context(), t.TempDir())
	must(t, err)

	configMap := c.kubectl("create", "configmap", "decant", "--from-file=main.hcl", "--dry-run=client", "-o", "yaml")
	c.send(string(configMap), "apply", "-f", "-")
	c.send(fmt.Sprintf("DW_URL=%s\nAPI_TOKEN=%s\nDECANT_VAR_api=%s\n", db.URL, token, api.url), "create", "secret", "generic", "decant", "--from-env-file=/dev/stdin")
	n := &node{cluster: c, image: image{decant.Path, readEntrypoint(t)}, byName: map[string]*process{}}
	return deployment{n, db, api, decant.In(".", "DW_URL="+db.URL, "DECANT_VAR_api="+api.url)}
}

// loadThroughFailures kills one shard and evicts another, each with some shops committed and one half read.
func (d deployment) loadThroughFailures() {
	const name = "decant-load"
	d.send(string(d.kubectl("kustomize", "load")), "replace", "--force", "-f", "-")
	d.until("all shards are halfway", func() bool {
		return d.api.held.Load() == 4 && slices.Equal(d.query(selectSales), d.api.rows(shops/2))
	})
	d.says("status", `source.sales +.*running`)

	d.isCordoned = true
	must(d.T, d.first(name, "1").cmd.Process.Kill())
	evicted := d.first(name, "2").Metadata.Name
	d.post(evicted, "eviction", fmt.Sprintf(`{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": %q}}`, evicted))
	d.until("both have ended", func() bool { return len(d.exitCodes(name)) == 2 })
	close(d.api.release)
	d.until("the others have ended", func() bool { return len(d.exitCodes(name)) == 4 })
	d.says("status", `exit status 2`, `shard 1/4: .* without recording an outcome`, `shard 2/4: .*interrupted`)

	d.isCordoned = false
	status := d.complete(name).Status
	if diff := cmp.Diff(map[string][]int{"0": {0}, "1": {137, 0}, "2": {1, 0}, "3": {0}}, d.exitCodes(name)); diff != "" {
		d.Errorf("exit codes (-want +got):\n%s", diff)
	}
	if status.Succeeded != 4 || status.Failed != 1 {
		d.Errorf("the Job counts %d pods as succeeded and %d as failed, want 4 and only the killed one", status.Succeeded, status.Failed)
	}
}

// loadOnSchedule tells the CronJob that it last ran two hours ago, so that its controller makes up for the last hour.
func (d deployment) loadOnSchedule() {
	d.kubectl("apply", "-k", "hourly")
	lastRun := time.Now().Add(-2 * time.Hour).UTC().Format(time.RFC3339)
	d.kubectl("patch", "cronjob", "decant-hourly", "--subresource=status", "--type=merge", "--patch", fmt.Sprintf(`{"status": {"lastScheduleTime": %q}}`, lastRun))
	var name string
	d.until("the CronJob has made a Job", func() bool {
		for _, j := range get[list[job]](d.cluster, "jobs").Items {
			if slices.Contains(j.Metadata.OwnerReferences, named{"decant-hourly"}) {
				name = j.Metadata.Name
				return true
			}
		}
		return false
	})
	d.kubectl("patch", "cronjob", "decant-hourly", "--patch", `{"spec": {"suspend": true}}`) // its minute may come meanwhile
	d.complete(name)
	if diff := cmp.Diff(map[string][]int{"0": {0}, "1": {0}, "2": {0}, "3": {0}}, d.exitCodes(name)); diff != "" {
		d.Errorf("exit codes of %s (-want +got):\n%s", name, diff)
	}
}

// says runs a command as the operator. Its output, or its error, must match all patterns.
func (d deployment) says(command string, patterns ...string) {
	d.Helper()
	result, err := d.operator.Run(d.Context(), command)
	output := result.Stdout + result.Stderr
	if err != nil {
		output = err.Error()
	}
	d.Logf("decant %s:\n%s", command, output)
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(output) {
			d.Errorf("decant %s printed nothing like %s", command, pattern)
		}
	}
}

func (d deployment) query(query string) (values []string) {
	d.Helper()
	rows, err := d.db.DB.Query(query)
	must(d.T, err)
	defer rows.Close()
	for rows.Next() {
		var value string
		must(d.T, rows.Scan(&value))
		values = append(values, value)
	}
	must(d.T, rows.Err())
	return values
}

func (d deployment) expect(what string, got, want []string) {
	d.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		d.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

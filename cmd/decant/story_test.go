// A story is a testscript (see the package's documentation for stdout, cmp,
// env, cp and the like) that runs the built command.
//
//	testdata/*.txtar           on SQLite
//	testdata/everydb/*.txtar   on every reachable database
//	testdata/examples/X.txtar  likewise, starting with the files of examples/X
//
// A fresh database is at $DATABASE_URL. For SQLite that is ./decant.db, which
// needs no database block. [sqlite], [postgres], [sqlserver] and [babelfish] are conditions.
// $WORKBOOKS is a folder of Excel workbooks.
// `go test ./cmd/decant -run '//NAME$'` runs one story; -update rewrites the
// files that cmp compares with.
//
//	decant ARGS              must exit with 0; `! decant` with 1
//	exits CODE ARGS          runs decant, which must exit with CODE
//	output REGEXP            matches the last decant's stdout and stderr together
//	serve FILE [NAME]        starts an API. Its URL is $API and var.api, or $NAME
//	requests [-v] [NAME]     prints the requests since the last call; -v adds headers and bodies
//	sql STATEMENT | -f FILE  runs SQL on a connection of the story's own
//	rows QUERY [ROW...]      compares the result with the ROWs; without any, prints it
//	login                    makes a login without rights: $LOGIN, which connects with $LOGIN_URL
//	dba FILE                 runs the output of plan -sql
//	nosecret TEXT...         TEXT, plain or encoded, is in no output, no table, and no
//	                         file but the story's own and the token files
//	replace FILE OLD NEW     edits a file; \n is a line break
//	pack ARCHIVE FILE...     makes a .zip, or a .gz of one file
//	upload FILE BLOB         to $CONTAINER on Azurite, which $CONNECTION or $SAS_URL with its
//	                         $SIGNATURE opens; without DECANT_TEST_AZURITE the story is skipped
//
// On every database a row is spelled `7|text|NULL|1|12.50|2026-12-24 10:00:00`,
// and {stage.orders} in SQL stands for that table's quoted name.
// `exec decant ... &` runs in the background, unseen by output and nosecret.
//
// An API's file lists requests and their replies. The first request that fits
// answers, and one that none fits fails the story. The file is read anew when
// it changes. ${API} in it is the server's URL, and "# " begins a comment.
//
//	> POST /orders?page=1&since=*    exactly these parameters; * is any value, &* any others
//	> Authorization: Bearer x        a header it must have; * is any, empty is none
//	> body {"after": null}           equal as JSON, as a form, or as text
//	> contains <Id>7</Id>
//	< 500                            replies come in order, and the last repeats
//	< 200 delay=1s cut=10 gzip once  cut hangs up after that many bytes; once does not repeat
//	< Link: <${API}/next>; rel="next"
//	the body, unless file=NAME is on the status line
//
// A method or a path's segment may be *, and `> * *` fits anything.
package main

import (
	"database/sql"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/decant/decant/providers/databasetest"
)

var update = flag.Bool("update", false, "rewrite the expected files of stories")

var (
	examplesDir  = filepath.Join("..", "..", "examples")
	workbooksDir = filepath.Join("..", "..", "providers", "format", "testdata", "workbooks")
)

func TestMain(m *testing.M) {
	// With the command linked in, a change to it also changes this test, and so is not served from Go's cache.
	runtime.KeepAlive(main)
	if err := withBuiltCommand(func() { m.Run() }); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// withBuiltCommand puts decant on the PATH while run runs.
func withBuiltCommand(run func()) error {
	dir, err := os.MkdirTemp("", "decant-stories-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s", "-o", dir, ".").CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	if err := os.Setenv("PATH", dir+string(filepath.ListSeparator)+os.Getenv("PATH")); err != nil {
		return err
	}
	run()
	return nil
}

func TestStories(t *testing.T)  { runStories(t, "testdata", []string{"sqlite"}) }
func TestEveryDB(t *testing.T)  { runStories(t, "testdata/everydb", databasetest.Providers) }
func TestExamples(t *testing.T) { runStories(t, "testdata/examples", databasetest.Providers) }

func runStories(t *testing.T, dir string, providers []string) {
	for _, provider := range providers {
		t.Run(provider, func(t *testing.T) {
			testscript.Run(t, testscript.Params{
				Dir:           dir,
				UpdateScripts: *update,
				Cmds:          verbs,
				Setup: func(env *testscript.Env) error {
					if filepath.Base(dir) == "examples" {
						if err := copyExample(env.WorkDir); err != nil {
							return err
						}
					}
					workbooks, err := filepath.Abs(workbooksDir)
					if err != nil {
						return err
					}
					env.Setenv("WORKBOOKS", workbooks)
					return begin(env, provider)
				},
				Condition: func(name string) (bool, error) {
					if name == "babelfish" {
						return isBabelfish(provider)
					}
					if !slices.Contains(databasetest.Providers, name) {
						return false, fmt.Errorf("unknown condition %q", name)
					}
					return name == provider, nil
				},
			})
		})
	}
}

func isBabelfish(provider string) (is bool, err error) {
	if provider != "sqlserver" {
		return false, nil
	}
	server, err := sql.Open("sqlserver", os.Getenv("DECANT_TEST_SQLSERVER_URL"))
	if err != nil {
		return false, err
	}
	defer server.Close()
	err = server.QueryRow("SELECT COALESCE(CAST(SERVERPROPERTY('Babelfish') AS INT), 0)").Scan(&is)
	return is, err
}

// copyExample copies the example that a story's folder is named after.
func copyExample(workDir string) error {
	name := strings.TrimPrefix(filepath.Base(workDir), "script-")
	return os.CopyFS(workDir, os.DirFS(filepath.Join(examplesDir, name)))
}

// story is what one script's verbs share.
type story struct {
	t         testing.TB
	dir       string
	database  databasetest.Database
	container *container.Client
	apis      map[string]*api
	urls      sync.Map        // of apis, by name
	outputs   []string        // of each decant so far
	ownFiles  map[string]bool // by content
}

type storyKey struct{}

func begin(env *testscript.Env, provider string) error {
	t, ok := env.T().(testing.TB)
	if !ok {
		return fmt.Errorf("%T is not a testing.TB", env.T())
	}
	s := &story{t: t, dir: env.WorkDir, apis: map[string]*api{}, ownFiles: map[string]bool{}}
	env.Values[storyKey{}] = s
	if err := s.openDatabase(env, provider); err != nil {
		return err
	}
	return s.eachFile(func(_, content string) { s.ownFiles[content] = true })
}

type verb = func(ts *testscript.TestScript, neg bool, args []string)

var verbs = map[string]verb{
	"decant":   bind((*story).decant),
	"exits":    bind((*story).exits),
	"output":   bind((*story).output),
	"serve":    bind((*story).serve),
	"requests": bind((*story).requests),
	"sql":      bind((*story).sql),
	"login":    bind((*story).newLogin),
	"dba":      bind((*story).runScript),
	"rows":     bind((*story).rows),
	"nosecret": bind((*story).nosecret),
	"replace":  bind((*story).replace),
	"upload":   bind((*story).upload),
	"pack":     pack,
}

func bind(method func(*story, *testscript.TestScript, bool, []string)) verb {
	return func(ts *testscript.TestScript, neg bool, args []string) {
		method(ts.Value(storyKey{}).(*story), ts, neg, args)
	}
}

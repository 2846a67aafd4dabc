// The examples of the manual are run here, on SQLite, as a reader would follow them.
//
// A block fenced "hcl" begins an example: it is main.hcl in an empty folder, and
// must validate. What follows, up to the next such block, is done in order.
// GitHub shows only the first word after a fence.
//
//	```json file=NAME   writes that file, in any language
//	```hcl shows=NAME   is an excerpt of that file
//	```diff             edits main.hcl
//	```text api         is what https://shop.example answers from now on, written as
//	                    story_test.go describes. Every reply must be asked for
//	```sql run          runs on decant.db
//	```console          runs each "$ decant ..." and "$ export NAME=value". The lines
//	                    below a command are an excerpt of its output
//	```sh               is run only if it starts the demo's sample shop
//	```hcl fragment     is not run, and neither is any other block
//
// A table whose headings are all lower-case names holds rows. They must be all
// the rows, in any order, of the table that is named last, in backquotes, in the
// sentence above. If anything has changed since the last apply, one runs first.
//
// A command must fail if its excerpt shows an error, a failed test or the problems of a status, and may warn only if the
// excerpt shows a warning. In an excerpt "..." stands for any text. Spacing and
// elapsed times are not compared.
//
// `go test ./cmd/decant -run 'TestManual/docs/cursors'` runs one page.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

const (
	manualAPI = "https://shop.example"
	demoAPI   = "http://127.0.0.1:8642"
	serveDemo = "go run ./examples/demo -serve"
)

func TestManual(t *testing.T) {
	for _, name := range pageNames(t) {
		for _, example := range splitExamples(readPage(t, name)) {
			t.Run(fmt.Sprintf("%s:%d", name, example[0].line), func(t *testing.T) {
				follow(t, example, func(ts *testscript.TestScript, err error) { ts.Check(err) })
			})
		}
	}
}

func splitExamples(page []passage) [][]passage {
	var examples [][]passage
	for _, p := range page {
		if p.info == "hcl" || examples == nil {
			examples = append(examples, nil)
		}
		examples[len(examples)-1] = append(examples[len(examples)-1], p)
	}
	return examples
}

// follow runs an example as a story, and gives judge the first thing that differs from the page.
func follow(t *testing.T, example []passage, judge func(*testscript.TestScript, error)) {
	script := filepath.Join(t.TempDir(), "example.txtar")
	if err := os.WriteFile(script, []byte("serve api.txt MANUAL\nfollow\n-- api.txt --\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Files: []string{script},
		Setup: func(env *testscript.Env) error { return begin(env, "sqlite") },
		Cmds: map[string]verb{
			"serve": verbs["serve"],
			"follow": bind(func(s *story, ts *testscript.TestScript, _ bool, _ []string) {
				url := ts.Getenv("MANUAL")
				r := reader{story: s, ts: ts, addresses: strings.NewReplacer(manualAPI, url, demoAPI, url)}
				judge(ts, r.follow(example))
			}),
		},
	})
}

// reader does what an example says.
type reader struct {
	story     *story
	ts        *testscript.TestScript
	addresses *strings.Replacer // from those in the manual to those on loopback
	applied   bool              // whether an apply has seen every change so far
}

func (r *reader) follow(example []passage) error {
	var above passage
	for _, p := range example {
		if err := r.step(p, above); err != nil {
			return fmt.Errorf("line %d: %w", p.line, err)
		}
		above = p
	}
	return r.checkReplies()
}

func (r *reader) step(p, above passage) error {
	text := r.addresses.Replace(p.text())
	_, option, _ := strings.Cut(p.info, " ")
	option, file, _ := strings.Cut(option, "=")
	switch {
	case p.kind == tablePassage && rowHeadings.MatchString(p.lines[0]):
		return r.checkRows(p, above)
	case p.info == "hcl":
		return errors.Join(r.write("main.hcl", text), r.decant([]string{"validate"}, ""))
	case p.info == "diff":
		return r.edit(text)
	case p.info == "console":
		return r.console(text)
	case p.info == "sh" && strings.TrimSpace(text) == serveDemo:
		return r.startDemo()
	case option == "file":
		return r.write(file, text)
	case option == "shows":
		return checkExcerpt(r.ts.ReadFile(file), text)
	case option == "api":
		// The line number makes the API start afresh, even with the same replies.
		return errors.Join(r.checkReplies(), r.write("api.txt", fmt.Sprintf("# line %d\n%s", p.line, text)))
	case option == "run":
		_, err := r.story.database.DB.Exec(text)
		return err
	case option != "" && option != "fragment":
		return fmt.Errorf("unknown kind of block %q", p.info)
	}
	return nil
}

func (r *reader) write(name, content string) error {
	r.applied = false
	path := r.ts.MkAbs(name)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
}

func (r *reader) edit(diff string) error {
	var before, after string
	for line := range strings.Lines(diff) {
		if line == "\n" {
			line = " \n"
		}
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	configuration := r.ts.ReadFile("main.hcl")
	if strings.Count(configuration, before) != 1 {
		return fmt.Errorf("main.hcl does not hold this exactly once:\n%s", before)
	}
	return r.write("main.hcl", strings.Replace(configuration, before, after, 1))
}

var shellWord = regexp.MustCompile(`"[^"]*"|\S+`)

func (r *reader) console(session string) error {
	for _, entry := range strings.Split("\n"+session, "\n$ ")[1:] {
		command, excerpt, _ := strings.Cut(entry, "\n")
		words := shellWord.FindAllString(command, -1)
		for i, word := range words {
			words[i] = strings.Trim(word, `"`)
		}
		switch words[0] {
		case "export":
			name, value, _ := strings.Cut(words[1], "=")
			r.ts.Setenv(name, value)
		case "decant":
			if err := r.decant(words[1:], excerpt); err != nil {
				return fmt.Errorf("%s: %w", command, err)
			}
		default:
			return fmt.Errorf("cannot run %q", command)
		}
	}
	return nil
}

func (r *reader) decant(args []string, excerpt string) error {
	failed := r.ts.Exec("decant", args...) != nil
	r.applied = r.applied || args[0] == "apply"
	output := r.ts.ReadFile("stdout") + r.ts.ReadFile("stderr")
	isShown := func(sign string) bool { return strings.Contains(excerpt, sign) }
	if failed != slices.ContainsFunc([]string{"Error:", "Failure!", "Problems:"}, isShown) {
		return fmt.Errorf("decant failed: %t, but the page shows otherwise", failed)
	}
	if strings.Contains(output, "Warning:") && !strings.Contains(excerpt, "Warning:") {
		return errors.New("the page does not show decant's warning")
	}
	return checkExcerpt(output, excerpt)
}

var elapsed = regexp.MustCompile(`\b[\d.]+m?s\b|-{3,}`) // with the rules of a table, which are as wide as its times

func checkExcerpt(whole, excerpt string) error {
	plain := func(text string) string {
		return " " + strings.Join(strings.Fields(elapsed.ReplaceAllString(text, "~")), " ") + " "
	}
	pattern := strings.NewReplacer(` \.\.\. `, ` (.* )?`, `\.\.\.`, `.*`).Replace(regexp.QuoteMeta(plain(excerpt)))
	if strings.TrimSpace(excerpt) != "" && !regexp.MustCompile(pattern).MatchString(plain(whole)) {
		return fmt.Errorf("the page shows\n%s\nwhich is not part of\n%s", excerpt, whole)
	}
	return nil
}

var rowHeadings = regexp.MustCompile(`^(\| [a-z][a-z0-9_]* )+\|$`)

func (r *reader) checkRows(table, above passage) error {
	names := codeSpan.FindAllStringSubmatch(above.text(), -1)
	if names == nil {
		return errors.New("the sentence above these rows names no table")
	}
	if !r.applied {
		if err := r.decant([]string{"apply", "-auto-approve"}, ""); err != nil {
			return err
		}
	}
	columns := strings.Join(tableCells(table.lines[0]), "], [")
	got, err := r.story.query(fmt.Sprintf("SELECT [%s] FROM [%s]", columns, names[len(names)-1][1]))
	if err != nil {
		return err
	}
	var want []string
	for _, line := range table.lines[2:] {
		want = append(want, r.addresses.Replace(strings.Join(tableCells(line), "|")))
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		return fmt.Errorf("the table holds\n%sbut the page shows\n%s", lines(got), lines(want))
	}
	return nil
}

// checkReplies finds a request that the page shows and decant did not send.
// The API itself fails the test for one that the page does not show.
func (r *reader) checkReplies() error {
	served := r.story.apis["MANUAL"]
	served.mu.Lock()
	defer served.mu.Unlock()
	if err := served.reload(); err != nil {
		return err
	}
	for _, route := range served.routes {
		if route.served < len(route.replies) {
			return fmt.Errorf("decant did not ask for %s %s?%s", route.method, route.path, route.query.Encode())
		}
	}
	return nil
}

var demoAddress = regexp.MustCompile(`decant discover .* (http://[^/]+)/orders$`)

// startDemo serves the sample shop on a free port, which then stands for demoAPI.
func (r *reader) startDemo() error {
	program := filepath.Join(r.story.t.TempDir(), "demo.exe")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", program, "../../examples/demo").CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	demo := exec.Command(program, "-serve", "-port=0")
	demo.Env = append(os.Environ(), "TMPDIR="+r.story.t.TempDir()) // a killed demo does not clean up
	demo.Stderr = os.Stderr
	output, err := demo.StdoutPipe()
	if err != nil {
		return err
	}
	if err := demo.Start(); err != nil {
		return err
	}
	r.ts.Defer(func() {
		_ = demo.Process.Kill() // it may have ended already
		_ = demo.Wait()
	})
	for scanner := bufio.NewScanner(output); scanner.Scan(); {
		if address := demoAddress.FindStringSubmatch(scanner.Text()); address != nil {
			r.addresses = strings.NewReplacer(manualAPI, r.ts.Getenv("MANUAL"), demoAPI, address[1])
			return nil
		}
	}
	return errors.New("the demo ended without giving its address")
}

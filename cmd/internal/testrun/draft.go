package testrun

import (
	"errors"
	"fmt"
	"mime"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/decant/decant/config"
	"github.com/decant/decant/internal/each"
	"github.com/decant/decant/internal/hcltext"
	"github.com/decant/decant/providers"
	"github.com/decant/decant/providers/schema"
	"github.com/decant/decant/providers/secret"
)

// draft is a recorded test, as HCL and files of bodies.
type draft struct {
	name     string
	settings string // the blocks before the run
	run      []byte
	bodies   []bodyFile
}

// bodyFile has its path from the test file's folder.
type bodyFile struct {
	path    string
	content []byte
}

func (d *draft) text() string {
	return fmt.Sprintf("# Recorded by decant test -record, with secrets replaced.\n\n%srun %s {\n%s}\n", d.settings, hcltext.Quote(d.name), d.run)
}

func (d *draft) printf(format string, args ...any) { d.run = fmt.Appendf(d.run, format, args...) }

// draft writes all of the test but its asserts.
func (rec *recording) draft() (*draft, error) {
	r := newRedactor(rec.config.Secrets)
	rec.learnStandIns(r)
	for _, e := range rec.tape.exchanges {
		r.headers(e.header)
		r.headers(e.headers)
		r.plain(e.url)
		r.text(e.body)
		_, _ = r.body(e.answer, 0) // the second reading reports it
	}
	rec.controlRowsHCL(r)
	r.settle()

	d := &draft{name: rec.Name, settings: rec.givenHCL(r, "variables", false) + rec.givenHCL(r, "env", true)}
	d.printf("at = %q\nsample = %d # pages of each listing, and listings of each source\n", rec.run.At.Format(time.RFC3339), rec.run.Sample)
	if rec.run.Targets != nil {
		d.printf("target = [%s]\n", strings.Join(each.Map(rec.run.Targets, hcltext.Quote), ", "))
	}
	if rec.run.SkipHooks {
		d.printf("skip_hooks = true # remove this if SQLite can run them\n")
	}
	d.printf("%s", rec.controlRowsHCL(r))
	for _, e := range rec.tape.exchanges {
		if e.forToken {
			continue
		}
		if err := d.addRespond(r, e); err != nil {
			return nil, fmt.Errorf("the answer to %s %s cannot be recorded: %w", e.method, r.plain(e.url), err)
		}
	}
	return d, nil
}

// learnStandIns has each secret from outside replaced by what the test gives in its place.
func (rec *recording) learnStandIns(r *redactor) {
	for _, given := range rec.reading.Given {
		for value, standIn := range given.StandIns {
			// An environment variable is as often a host or a tenant.
			isNamed := secret.Judge(given.Name) >= secret.Likely && !strings.Contains(value, "://") || isSecret(given.Name, value)
			if value != "" && (!given.IsEnv || isNamed || r.secrets.Scrub(value) == secret.Mask) {
				r.placeholders[value] = standIn
			}
			r.learnKeysIn(value)
		}
	}
}

func (rec *recording) givenHCL(r *redactor, block string, ofEnv bool) string {
	var lines []string
	for _, given := range rec.reading.Given {
		if given.IsEnv != ofEnv || !hcltext.IsName(given.Name) {
			continue
		}
		value := gjson.Parse(given.JSON)
		if standIn := r.placeholders[value.Str]; ofEnv && standIn != "" {
			value = gjson.Parse(jsonText(standIn))
		} else if ofEnv || len(given.StandIns) == 0 {
			value = gjson.Parse(r.json(fmt.Sprintf("{%s:%s}", jsonText(given.Name), given.JSON))).Get("@values.0")
		}
		lines = append(lines, fmt.Sprintf("%s = %s\n", given.Name, hclValue(value)))
	}
	if lines == nil {
		return ""
	}
	slices.Sort(lines)
	return block + " {\n" + strings.Join(lines, "") + "}\n\n"
}

func (rec *recording) controlRowsHCL(r *redactor) string {
	var text strings.Builder
	for _, source := range rec.controlled {
		fmt.Fprintf(&text, "%s = [\n", hcltext.Quote(source.Address()))
		for _, row := range source.Control.Rows {
			fields := each.Map(row, func(field providers.Field) string {
				if clean := r.named(field.Name, field.Value.Text); clean != field.Value.Text {
					field.Value = schema.Raw{Kind: schema.Text, Text: clean}
				}
				return hcltext.Key(field.Name) + " = " + hclRaw(field.Value)
			})
			fmt.Fprintf(&text, "{ %s },\n", strings.Join(fields, ", "))
		}
		text.WriteString("]\n")
	}
	if text.Len() == 0 {
		return ""
	}
	return "\ncontrol_rows = {\n" + text.String() + "}\n"
}

func (d *draft) addRespond(r *redactor, e exchange) error {
	requests := r.forRequests()
	d.printf("\nrespond {\nmethod = %q\nurl = %s\n", e.method, hcltext.Quote(requests.plain(e.url)))
	if e.body != "" && survivesHCL(e.body) {
		d.printf("request_body = %s\n", hcltext.Quote(requests.text(e.body)))
	}
	if e.status != http.StatusOK {
		d.printf("status = %d\n", e.status)
	}
	if len(e.answer) > 0 {
		content, err := r.body(e.answer, 0)
		if err != nil {
			return err
		}
		file := bodyFile{path.Join(d.name, fmt.Sprintf("%02d%s", len(d.bodies)+1, extensionOf(e))), content}
		d.bodies = append(d.bodies, file)
		d.printf("body_file = %s\n", hcltext.Quote(file.path))
	}
	if headers := r.headers(e.headers); headers != nil {
		d.printf("headers = {\n")
		for _, header := range headers {
			d.printf("%s = %s\n", hcltext.Quote(header.Name), hcltext.Quote(header.Value))
		}
		d.printf("}\n")
	}
	d.printf("}\n")
	return nil
}

// extensionOf only helps the reader of a body's file.
func extensionOf(e exchange) string {
	switch http.DetectContentType(e.answer) {
	case "application/x-gzip":
		return ".gz"
	case "application/zip":
		return ".zip"
	}
	mediaType, _, _ := mime.ParseMediaType(e.headers.Get("Content-Type")) // without one, the content decides
	for _, format := range []string{"ndjson", "json", "xml", "csv"} {
		if strings.HasSuffix(mediaType, format) {
			return "." + format
		}
	}
	if gjson.ValidBytes(e.answer) {
		return ".json"
	}
	return ".txt"
}

// write creates the draft's files in a folder, all or none, and returns the path of the test file.
func (d *draft) write(folder string) (path string, err error) {
	path = filepath.Join(folder, d.name+".hcl")
	text, diagnostics := config.Format(path, []byte(d.text()))
	if len(diagnostics) > 0 {
		return "", notReplayable(File{Diagnostics: diagnostics})
	}
	var created []string
	defer func() {
		for i := len(created) - 1; i >= 0 && err != nil; i-- {
			_ = os.Remove(created[i]) // the first error matters more
		}
	}()
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return "", err
	}
	if len(d.bodies) > 0 {
		if err := os.Mkdir(filepath.Join(folder, d.name), 0o750); err != nil {
			return "", err
		}
		created = append(created, filepath.Join(folder, d.name))
	}
	for _, body := range append(slices.Clip(d.bodies), bodyFile{d.name + ".hcl", text}) {
		file, err := os.OpenFile(filepath.Join(folder, body.path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666) //nolint:gosec // it is for git, and holds no secret
		if err != nil {
			return "", err
		}
		created = append(created, file.Name())
		_, err = file.Write(body.content)
		if err := errors.Join(err, file.Close()); err != nil {
			return "", err
		}
	}
	return path, nil
}

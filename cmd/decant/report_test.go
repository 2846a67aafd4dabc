package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// markup would end each kind of place that the page puts a text in, and then ask the test's own API for a picture.
const markup = `"'></title></style></svg></p><img id=intruder src=API/seen><script>document.title='taken'</script>`

const hostileProject = `
source "http" "good" { url = "API/good" }
table "good" {
  source      = source.good
  description = DESCRIPTION
  on_bad_row  = "reject"
  column "id" {
    type        = "INT"
    description = DESCRIPTION
  }
  column "<b id=intruder>" { path = "id" }
}
source "http" "a_source_whose_name_is_far_longer_than_a_phone_is_wide_and_has_no_spaces" {
  url        = "API/bad"
  method     = "POST"
  depends_on = [source.good]
}`

// pageChecks returns what is wrong with the page once all of it is unfolded.
const pageChecks = `
document.querySelectorAll("details").forEach(d => d.open = true);
const wrong = [], root = document.documentElement, all = selector => [...document.querySelectorAll(selector)];
if (root.scrollWidth > root.clientWidth) wrong.push("the page is " + root.scrollWidth + " wide");
if (all("#intruder, script, img").length) wrong.push("text became markup");
if (/[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/.test(root.outerHTML)) wrong.push("a control character is left");
for (const link of all("[href]")) {
  if (!document.getElementById(link.getAttribute("href").slice(1))) wrong.push("nothing is at " + link.getAttribute("href"));
}
for (const chart of all("#overview use")) if (!chart.getBBox().height) wrong.push("a chart is empty");
for (const label of all(".diagrams text")) {
  if (label.getBBox().x + label.getBBox().width > label.previousSibling.getBBox().width) wrong.push(label.textContent + " leaves its box");
}

// Contrast as WCAG 2 defines it, against all the backgrounds beneath a text.
const canvas = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
const luminance = colours => {
  for (const colour of colours) { canvas.fillStyle = colour; canvas.fillRect(0, 0, 1, 1); }
  const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(n => n / 255).map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b;
};
const beneath = e => e ? [...beneath(e.parentElement), getComputedStyle(e).backgroundColor] : [];
for (const e of all("body *").filter(e => [...e.childNodes].some(n => n.data?.trim()))) {
  const [low, high] = [luminance(beneath(e)), luminance([getComputedStyle(e).color])].sort((a, b) => a - b);
  if ((high + 0.05) / (low + 0.05) < 4.5) wrong.push("too faint: " + e.textContent);
}
if (luminance(beneath(document.body)) < 0.5 != matchMedia("(prefers-color-scheme: dark)").matches) wrong.push("the page ignores the scheme");
return wrong;`

func TestReportInABrowser(t *testing.T) {
	b := startBrowser(t)
	var seen atomic.Int32
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/good":
			fmt.Fprint(w, `[{"id": 1}, {"id": "one"}]`)
		case "/bad":
			w.Header().Set("Content-Type", "text/plain")
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, "no\u202e\x1b[2J ", strings.Replace(markup, "API", "http://"+r.Host, 1), strings.Repeat("W", 300))
		default:
			seen.Add(1)
		}
	}))
	defer api.Close()
	hostile := strings.Replace(markup, "API", api.URL, 1)
	dir := projectWith(t, strings.NewReplacer("API", api.URL, "DESCRIPTION", fmt.Sprintf("%q", hostile+"\u202e")).Replace(hostileProject))
	startDecant(t, dir, "report", "-out=empty.html").ends(0, "2 never run")
	startDecant(t, dir, "apply", "-auto-approve").ends(1, "status 400")
	startDecant(t, dir, "report").ends(0, "1 failed, 1 ok")

	for _, name := range []string{"empty.html", "report.html"} {
		url := "file://" + filepath.ToSlash(filepath.Join(dir, name))
		for _, scheme := range []string{"light", "dark"} {
			for _, width := range []int{1280, 760, 320} {
				b.requests()
				b.open(url, width, scheme)
				wrong := slices.Concat(evaluate[[]string](b, pageChecks), b.log("browser"))
				if requests := slices.DeleteFunc(b.requests(), func(u string) bool { return u == "data:," }); !slices.Equal(requests, []string{url}) {
					wrong = append(wrong, fmt.Sprint("it requests ", requests))
				}
				if len(wrong) > 0 {
					t.Errorf("%s, %s and %d wide:\n%s", name, scheme, width, strings.Join(wrong, "\n"))
				}
			}
		}
	}

	for selector, want := range map[string]string{
		"h1":                  "1 source needs attention",
		"#attention .message": "<img id=intruder src=",
		"#attention kbd":      "decant apply -retry-failed -target=source.a_source_whose",
		"#warnings":           "table.good rejected",
		"#tables .facts":      hostile + `\u202e`,
		"#tables .columns":    "<b id=intruder>",
	} {
		if got := evaluate[string](b, fmt.Sprintf("return document.querySelector(%q).innerText", selector)); !strings.Contains(got, want) {
			t.Errorf("%s shows %q, want %q in it", selector, got, want)
		}
	}

	// A link unfolds what it leads to.
	opened := evaluate[bool](b, `
document.querySelectorAll("details").forEach(d => d.open = false);
document.querySelector("#attention a").click();
return new Promise(done => requestAnimationFrame(() => done(document.querySelector("details.source").open)));`)
	if !opened {
		t.Error("the link of a failed source does not open it")
	}

	// Even markup that got past the escaping could load nothing.
	blocked := evaluate[string](b, fmt.Sprintf(`return new Promise(done => {
  document.addEventListener("securitypolicyviolation", event => done(event.effectiveDirective));
  document.body.insertAdjacentHTML("beforeend", %q);
});`, hostile))
	if blocked != "img-src" || seen.Load() > 0 {
		t.Errorf("the policy blocked %q, and the API got %d requests from the page", blocked, seen.Load())
	}
}

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"testing"
)

// browser is a headless Chromium, driven through the WebDriver protocol.
type browser struct {
	t       *testing.T
	session string // its URL
}

// object is the JSON of a command.
type object map[string]any

func startBrowser(t *testing.T) *browser {
	driver := os.Getenv("DECANT_TEST_CHROMEDRIVER")
	if driver == "" {
		t.Skip("NOT TESTED in a browser: DECANT_TEST_CHROMEDRIVER is not set")
	}
	b := &browser{t, startDriver(t, driver) + "/session"}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-dev-shm-usage",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // or it refuses to start
	}
	var created struct{ SessionID string }
	b.send(http.MethodPost, "", object{"capabilities": object{"alwaysMatch": object{
		"goog:chromeOptions": object{"args": args},
		"goog:loggingPrefs":  object{"browser": "ALL", "performance": "ALL"},
	}}}, &created)
	b.session += "/" + created.SessionID
	t.Cleanup(func() { b.send(http.MethodDelete, "", object{}, nil) })
	return b
}

// startDriver returns the URL of a ChromeDriver, which listens on loopback.
func startDriver(t *testing.T, path string) string {
	cmd := exec.Command(path, "--port=0")
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have ended
		_ = cmd.Wait()
	})
	started := regexp.MustCompile(`successfully on port (\d+)`)
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if port := started.FindStringSubmatch(lines.Text()); port != nil {
			return "http://127.0.0.1:" + port[1]
		}
	}
	t.Fatalf("%s ended without naming its port", path)
	return ""
}

func (b *browser) send(method, path string, command object, result any) {
	b.t.Helper()
	body, _ := json.Marshal(command)                                             // it holds only plain values
	request, _ := http.NewRequest(method, b.session+path, bytes.NewReader(body)) // the URL is the driver's own
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		b.t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil {
		err = json.Unmarshal(answer, &struct{ Value any }{result})
	}
	if err != nil || response.StatusCode != http.StatusOK {
		b.t.Fatalf("%s: %v: %s", path, err, answer)
	}
}

// open shows a page in a window of some width, in the scheme "light" or "dark".
func (b *browser) open(url string, width int, scheme string) {
	b.t.Helper()
	for command, params := range map[string]object{
		"Emulation.setDeviceMetricsOverride": {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false},
		"Emulation.setEmulatedMedia":         {"features": []object{{"name": "prefers-color-scheme", "value": scheme}}},
	} {
		b.send(http.MethodPost, "/goog/cdp/execute", object{"cmd": command, "params": params}, nil)
	}
	b.send(http.MethodPost, "/url", object{"url": url}, nil)
}

// evaluate runs a function's body in the page. The page's policy does not bind the driver.
func evaluate[T any](b *browser, script string) (result T) {
	b.t.Helper()
	b.send(http.MethodPost, "/execute/sync", object{"script": script, "args": []string{}}, &result)
	return result
}

// log returns the entries of the log "browser" or "performance" since the last call.
func (b *browser) log(name string) (messages []string) {
	b.t.Helper()
	var entries []struct{ Message string }
	b.send(http.MethodPost, "/se/log", object{"type": name}, &entries)
	for _, entry := range entries {
		messages = append(messages, entry.Message)
	}
	return messages
}

// requests returns the URLs that pages have asked for since the last call.
func (b *browser) requests() (urls []string) {
	b.t.Helper()
	for _, entry := range b.log("performance") {
		var event struct {
			Message struct {
				Method string
				Params struct{ Request struct{ URL string } }
			}
		}
		if err := json.Unmarshal([]byte(entry), &event); err != nil {
			b.t.Fatal(err)
		}
		if event.Message.Method == "Network.requestWillBeSent" {
			urls = append(urls, event.Message.Params.Request.URL)
		}
	}
	return urls
}

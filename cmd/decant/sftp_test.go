package main

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

// testFolder is a new folder on the server that .ci/start-openssh starts.
type testFolder struct {
	t                          *testing.T
	client                     *sftp.Client
	host, user, password, name string
}

func newFolder(t *testing.T) testFolder {
	server := serverIn(t, "DECANT_TEST_SFTP_URL", "OpenSSH")
	t.Parallel()
	f := testFolder{t: t, host: server.host, user: server.user, password: server.password, name: rand.Text()}
	conn, err := ssh.Dial("tcp", f.host, &ssh.ClientConfig{
		User: f.user, Auth: []ssh.AuthMethod{ssh.Password(f.password)},
		HostKeyCallback: ssh.FixedHostKey(f.hostKey("ed25519")), HostKeyAlgorithms: []string{ssh.KeyAlgoED25519},
	})
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	f.client, err = sftp.NewClient(conn)
	check(t, err)
	check(t, f.client.Mkdir(f.name))
	t.Cleanup(func() { check(t, f.client.RemoveAll(f.name)) })
	return f
}

func (f testFolder) keyFile(name string) string {
	text, err := os.ReadFile(filepath.Join(os.Getenv("DECANT_TEST_SFTP_KEYS"), name))
	check(f.t, err)
	return string(text)
}

func (f testFolder) hostKey(keyType string) ssh.PublicKey {
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(f.keyFile("host_" + keyType + ".pub")))
	check(f.t, err)
	return key
}

func (f testFolder) fingerprint(keyType string) string {
	return ssh.FingerprintSHA256(f.hostKey(keyType))
}

// put leaves a file that was written an hour ago.
func (f testFolder) put(name, content string) {
	name = path.Join(f.name, name)
	check(f.t, f.client.MkdirAll(path.Dir(name)))
	file, err := f.client.Create(name)
	check(f.t, err)
	_, err = file.Write([]byte(content))
	check(f.t, err)
	check(f.t, file.Close())
	check(f.t, f.client.Chtimes(name, time.Now(), time.Now().Add(-time.Hour)))
}

func (f testFolder) source(pattern, more string) string {
	return fmt.Sprintf(`
source "sftp" "files" {
  host = %q
  username = %q
  password = %q
  host_key = %q
  path = "%s/%s"
  %s`, f.host, f.user, f.password, f.fingerprint("ed25519"), f.name, pattern, more)
}

// behind returns the folder as seen through a relay, which counts connections. It
// calls interfere when the server has sent so many bytes, and goes on if that says so.
func (f testFolder) behind(after int64, interfere func() bool) (testFolder, *atomic.Int32) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(f.t, err)
	f.t.Cleanup(func() { listener.Close() })
	address, connections := f.host, new(atomic.Int32)
	relay := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		go func() {
			_, _ = io.Copy(server, client) // until either hangs up
			server.Close()
		}()
		if _, err := io.CopyN(client, server, after); err == nil && interfere() {
			_, _ = io.Copy(client, server)
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			connections.Add(1)
			go relay(client)
		}
	}()
	f.host = listener.Addr().String()
	return f, connections
}

func TestSFTPLoadsEachFileOnce(t *testing.T) {
	f := newFolder(t)
	f.put("in/a [1] *ü.csv", idFile(1))
	f.put("in/b.csv.gz", asGzip(t, idFile(2)))
	f.put("in/c/d.zip", asZip(t, "entry.csv", idFile(3)))
	f.put("out/e.csv", idFile(4))
	check(t, f.client.Symlink("../out", f.name+"/in/linked"))
	source := f.source("in/**", "only_new = true")
	p := newRemoteProject(t, source)
	output := p.apply(0)
	p.holds(idsAndNames, "1=a [1] *ü.csv|2=b.csv.gz|3=entry.csv|4=e.csv")

	home, err := f.client.Getwd()
	check(t, err)
	f.put("in/new.csv", idFile(100))
	f.put("out/e.csv", idFile(44))
	p.declare(strings.Replace(source, f.name, home+"/./"+f.name, 1))
	output += p.apply(0, "e.csv had 12 bytes")
	p.holds(countAndSum, "5 of 110")
	p.holds("MAX(url)", "sftp://"+f.host+home+"/"+f.name+"/in/new.csv")

	p.declare(strings.Replace(source, `password = "`+f.password+`"`, `private_key = file("not-in-ci")`, 1))
	p.passesATestOn(f.name + "/in/a.csv")
	p.hides(output, f.password)
}

func TestSFTPSignsIn(t *testing.T) {
	f := newFolder(t)
	f.put("a.csv", idFile(1))
	right := f.source("a.csv", "")
	pin, password := fmt.Sprintf("%q", f.fingerprint("ed25519")), fmt.Sprintf("password = %q", f.password)
	key := func(name string) string { return fmt.Sprintf("private_key = %q", f.keyFile(name)) }
	passphrase := fmt.Sprintf("\npassphrase = %q", f.password)
	asked := []string{f.user + `"`, f.user + `-asked"`}
	p := newRemoteProject(t, right)
	var output string
	for _, change := range [][]string{
		{pin, fmt.Sprintf("%q", f.fingerprint("rsa"))},
		{pin, fmt.Sprintf("%q", "sftp.example "+f.keyFile("host_ecdsa.pub"))},
		{password, key("plain")},
		{password, strings.ReplaceAll(key("plain"), `\n`, `\\n`)},
		{password, key("encrypted") + passphrase},
		{password, key("encrypted_pem") + passphrase},
		asked,
	} {
		p.declare(strings.NewReplacer(change...).Replace(right))
		output += p.apply(0)
	}
	p.holds(countAndSum, "7 of 7")
	for refusal, change := range map[string][]string{
		"refused the password":     {f.password, "not-the-password"},
		"Check username and":       append([]string{f.password, "not-the-password"}, asked...),
		"refused the private_key":  append([]string{password, key("plain")}, asked...),
		"give its passphrase":      {password, key("encrypted")},
		"passphrase does not open": {password, key("encrypted") + "\npassphrase = \"not-the-password\""},
		"not its file's name":      {password, key("plain.pub")},
		"private_key":              {password, ""},
		"The account belongs in":   {f.host, "me:not-the-password@" + f.host},
	} {
		p.declare(strings.NewReplacer(change...).Replace(right))
		output += p.apply(1, refusal)
	}
	p.hides(output, f.password, "not-the-password", strings.Split(f.keyFile("plain"), "\n")[3])
}

func TestSFTPRefusesAnUnknownHostKey(t *testing.T) {
	f := newFolder(t)
	f.put("a.csv", idFile(1))
	right := f.source("a.csv", "")
	p := newRemoteProject(t, right)
	for _, pin := range []string{fmt.Sprintf("%q", f.keyFile("plain.pub")), `"?"`, "null"} {
		p.declare(strings.Replace(right, fmt.Sprintf("%q", f.fingerprint("ed25519")), pin, 1))
		p.apply(1, "No credentials were sent", f.fingerprint("ed25519"), f.fingerprint("ecdsa"), f.fingerprint("rsa"))
	}
	startDecant(t, p.dir, "validate").ends(1, "Missing host_key")
	startDecant(t, p.dir, "discover", "source.files").ends(1, f.fingerprint("ed25519"))
	p.holds(countAndSum, "0 of 0")
}

func TestSFTPSignsInOnceForManyControlRows(t *testing.T) {
	f := newFolder(t)
	for id := 1; id <= 12; id++ {
		f.put(fmt.Sprint(id, ".csv"), idFile(id))
	}
	relayed, connections := f.behind(0, func() bool { return true })
	source := relayed.source("${each.value}.csv", "for_each = range(1, 13)\nparallelism = 3\non_error = \"continue\"")
	p := newRemoteProject(t, strings.Replace(source, f.password, "not-the-password", 1))
	p.apply(1, "refused the password")
	if n := connections.Swap(0); n != 1 {
		t.Errorf("a wrong password was tried on %d connections", n)
	}
	p.declare(source)
	p.apply(0)
	p.holds(countAndSum, "12 of 78")
	if n := connections.Load(); n >= 12 {
		t.Errorf("12 control rows took %d connections", n)
	}
}

func TestSFTPNeverListsOnlySomeFiles(t *testing.T) {
	f := newFolder(t)
	f.put("a/1.csv", idFile(1))
	f.put("b/2.csv", idFile(2))
	p := newRemoteProject(t, f.source("*/*.csv", ""))
	for _, mode := range []os.FileMode{0, 0o400} {
		check(t, f.client.Chmod(f.name+"/b", mode))
		p.apply(1, "/b: permission denied")
	}
	check(t, f.client.Chmod(f.name+"/b", 0o700))
	check(t, f.client.Chmod(f.name+"/b/2.csv", 0))
	p.apply(1, "2.csv: permission denied")

	check(t, f.client.Symlink("..", f.name+"/a/up"))
	for pattern, refusal := range map[string]string{"**/1.csv": "leads back", "a": "it is a folder", "a/*.CSV": "letter case", "c/*": "no file matches"} {
		p.declare(f.source(pattern, ""))
		p.apply(1, refusal)
	}
	check(t, f.client.Remove(f.name+"/a/up"))

	for i := range 150 {
		f.put(fmt.Sprintf("a/%0200d.txt", i), "")
	}
	cut, _ := f.behind(30_000, func() bool { return false })
	p.declare(cut.source("a/*.csv", ""))
	p.apply(1, "cannot list", "connection to the server was lost")
	p.holds(countAndSum, "0 of 0")

	check(t, f.client.Symlink("unmounted", f.name+"/c"))
	for _, pattern := range []string{"*/1.csv", "**/1.csv", "{a,c}/1.csv"} {
		p.declare(f.source(pattern, ""))
		p.apply(0, "/c on sftp://", "is a link to nothing")
	}
}

func TestSFTPLoadsAFileWholeOrNotAtAll(t *testing.T) {
	const changing = "may still be being written"
	stall := func(f testFolder) bool { <-f.t.Context().Done(); return false }
	for name, c := range map[string]struct {
		after             int64
		settings, refusal string
		interfere         func(f testFolder) bool
	}{
		"undisturbed":      {0, "", "", func(testFolder) bool { return true }},
		"cut":              {2_500_000, "", "connection to the server was lost", func(testFolder) bool { return false }},
		"silent":           {100_000, `timeout = "5s"`, "sent nothing for 5s", stall},
		"silent at first":  {0, `timeout = "1s"`, "sent nothing for 1s", stall},
		"growing":          {100_000, "", changing, func(f testFolder) bool { f.put("a.csv", longFile()+"1,x\n"); return true }},
		"shrinking":        {100_000, "", changing, func(f testFolder) bool { f.put("a.csv", idFile(1)); return true }},
		"written in place": {100_000, "", changing, func(f testFolder) bool { return f.client.Chtimes(f.name+"/a.csv", time.Now(), time.Now()) == nil }},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			f.put("a.csv", longFile())
			relayed, _ := f.behind(c.after, func() bool { return c.interfere(f) })
			p := newRemoteProject(t, relayed.source("*.csv", c.settings))
			if c.refusal == "" {
				p.apply(0)
				p.holds(countAndSum, longFileRows)
				return
			}
			p.apply(1, c.refusal)
			p.holds(countAndSum, "0 of 0")
		})
	}
}

// The file is so short that it could be read between two of its writes.
func TestSFTPRefusesASlowUpload(t *testing.T) {
	f := newFolder(t)
	file, err := f.client.Create(f.name + "/a.csv")
	check(t, err)
	uploading := make(chan struct{})
	go func() {
		defer close(uploading)
		for _, err := file.Write([]byte("id\n1\n")); err == nil; _, err = file.Write([]byte("1\n")) {
			time.Sleep(500 * time.Millisecond)
		}
	}()
	p := newRemoteProject(t, f.source("*.csv", ""))
	p.apply(1, "may still be being written")
	check(t, file.Close())
	<-uploading
	p.apply(0)
}

func TestSFTPIsInterruptedInAStall(t *testing.T) {
	f := newFolder(t)
	f.put("a.csv", longFile())
	stalled := make(chan struct{})
	relayed, _ := f.behind(100_000, func() bool {
		close(stalled)
		<-t.Context().Done()
		return false
	})
	p := newRemoteProject(t, relayed.source("a.csv", `timeout = "1h"`))
	apply := startDecant(t, p.dir, "apply", "-auto-approve")
	<-stalled
	apply.signal(os.Interrupt)
	apply.ends(1, "Interrupted.")
	p.holds(countAndSum, "0 of 0")
}

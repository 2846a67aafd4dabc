package sqlserver

import (
	"errors"
	"net"
	"slices"
	"strings"

	"github.com/microsoft/go-mssqldb/msdsn"
	_ "github.com/microsoft/go-mssqldb/namedpipe"    // np:, on Windows
	_ "github.com/microsoft/go-mssqldb/sharedmemory" // lpc:, on Windows

	"github.com/decant/decant/internal/lazy"
)

const (
	tcp          = "tcp"
	namedPipes   = "np"
	sharedMemory = "lpc"
)

var protocolPrefix = lazy.Regexp(`(?i)^(np|lpc):(.*)`)

// settleTransport chooses how the server is reached, and how its certificate is checked.
func settleTransport(p map[string]string, onWindows bool) error {
	if match := protocolPrefix.FindStringSubmatch(p[msdsn.Server]); match != nil {
		p[msdsn.Protocol], p[msdsn.Server] = strings.ToLower(match[1]), match[2]
	}
	server, isPipe := strings.CutPrefix(p[msdsn.Server], `\\`)
	host, _, _ := strings.Cut(server, `\`)
	local := slices.Contains([]string{"", ".", "(local)", "localhost"}, strings.ToLower(host)) || net.ParseIP(host).IsLoopback()
	switch {
	case strings.EqualFold(host, "(localdb)"):
		return errors.New("LocalDB is reached by its pipe: give Server= the name that `sqllocaldb info` shows, and add encrypt=disable")
	case isPipe:
		byDefault(p, msdsn.Protocol, namedPipes)
	case !local:
		// Otherwise the driver goes on to try pipes, and reports only how those failed.
		byDefault(p, msdsn.Protocol, tcp)
	}
	if protocol := p[msdsn.Protocol]; !onWindows && (protocol == namedPipes || protocol == sharedMemory) {
		return errors.New("named pipes and shared memory reach SQL Server only from Windows; turn on TCP in the server, and write Server=HOST,1433")
	}

	// Left alone, the driver encrypts only the login and trusts any certificate.
	byDefault(p, msdsn.Encrypt, "true")
	asksForCheck := p[msdsn.Certificate] != "" || p[msdsn.HostNameInCertificate] != ""
	switch {
	case (local || p[msdsn.Protocol] == sharedMemory) && !asksForCheck:
		byDefault(p, msdsn.TrustServerCertificate, "true")
	case isPipe && p[msdsn.ServerCertificate] == "":
		byDefault(p, msdsn.HostNameInCertificate, host) // the driver finds no host in a pipe's name
	}
	return nil
}

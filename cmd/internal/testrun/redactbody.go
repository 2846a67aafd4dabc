package testrun

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/decant/decant/internal/lazy"
	"github.com/decant/decant/providers"
)

// deepestArchive is how many archives may lie within each other.
const deepestArchive = 2

var errOpaque = errors.New("it is neither text, gzip nor ZIP, so decant cannot tell whether it holds a secret")

// body redacts a response's bytes, inside their compression and encoding.
func (r *redactor) body(content []byte, depth int) ([]byte, error) {
	switch {
	case bytes.HasPrefix(content, []byte("\x1f\x8b")) && depth < deepestArchive:
		return r.gzip(content, depth)
	case bytes.HasPrefix(content, []byte("PK\x03\x04")) && depth < deepestArchive:
		return r.zip(content, depth)
	case bytes.HasPrefix(content, []byte("\xff\xfe")):
		return r.utf16(content, unicode.LittleEndian)
	case bytes.HasPrefix(content, []byte("\xfe\xff")):
		return r.utf16(content, unicode.BigEndian)
	case bytes.IndexByte(content, 0) >= 0:
		return nil, errOpaque
	}
	text := string(content)
	for _, separator := range ",;\t|" {
		text = r.columns(text, separator)
	}
	return []byte(r.text(text)), nil
}

// columns redacts the values below a header such as api_key, if text is CSV with that separator.
func (r *redactor) columns(text string, separator rune) string {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord = separator, true, -1
	header, err := reader.Read()
	if err != nil || len(header) < 2 || strings.ContainsAny(header[0], "{[<") {
		return text
	}
	var clean strings.Builder
	writer := csv.NewWriter(&clean)
	writer.Comma, writer.UseCRLF = separator, strings.Contains(text, "\r\n")
	copied, start := 0, int(reader.InputOffset())
	for row, err := reader.Read(); err == nil; row, err = reader.Read() {
		end, hadSecret := int(reader.InputOffset()), false
		for i, value := range row[:min(len(row), len(header))] {
			if isSecret(header[i], value) {
				row[i], hadSecret = r.placeholder(value), true
			}
		}
		if hadSecret { // other rows keep their spelling
			clean.WriteString(text[copied:start])
			_ = writer.WriteAll([][]string{row}) // a Builder takes everything
			copied = end
		}
		start = end
	}
	return clean.String() + text[copied:]
}

func (r *redactor) utf16(content []byte, order unicode.Endianness) ([]byte, error) {
	encoding := unicode.UTF16(order, unicode.ExpectBOM)
	text, err := encoding.NewDecoder().Bytes(content)
	if err == nil {
		text, err = r.body(text, deepestArchive)
	}
	if err != nil {
		return nil, err
	}
	return encoding.NewEncoder().Bytes(text)
}

// unpacked redacts what an archive holds.
func (r *redactor) unpacked(from io.Reader, depth int) ([]byte, error) {
	content, err := readBounded(from)
	if err != nil {
		return nil, err
	}
	return r.body(content, depth+1)
}

func (r *redactor) gzip(content []byte, depth int) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(content))
	if err == nil {
		content, err = r.unpacked(reader, depth)
	}
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err = writer.Write(content)
	err = errors.Join(err, writer.Close())
	return packed.Bytes(), err
}

// zip leaves out the entries that cannot be looked into, such as pictures. No source reads those.
func (r *redactor) zip(content []byte, depth int) ([]byte, error) {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no entry is written to disk
		return nil, err
	}
	var packed bytes.Buffer
	writer, size := zip.NewWriter(&packed), uint64(0)
	for _, entry := range archive.File {
		size += min(entry.UncompressedSize64, largestBody+1)
		if size > largestBody {
			return nil, errTooLarge
		}
		if err := r.copyEntry(writer, entry, depth); err != nil && !errors.Is(err, errOpaque) {
			return nil, err
		}
	}
	err = writer.Close()
	return packed.Bytes(), err
}

func (r *redactor) copyEntry(to *zip.Writer, entry *zip.File, depth int) error {
	reader, err := entry.Open()
	if err != nil {
		return err
	}
	defer reader.Close()
	content, err := r.unpacked(reader, depth)
	if err != nil {
		return err
	}
	writer, err := to.Create(r.plain(entry.Name))
	if err == nil {
		_, err = writer.Write(content)
	}
	return err
}

// noise matches the headers of a response that say nothing about its records.
var noise = lazy.Regexp(`^(date|server|via|vary|age|expires|pragma|connection|keep-alive|alt-svc|nel|report-to|server-timing|accept-ranges|` +
	`content-(length|security-policy.*)|cache-control|transfer-encoding|strict-transport-security|referrer-policy|permissions-policy|` +
	`set-cookie2?|(www|proxy)-authenticate|(access-control|cross-origin|cf|x-amz-cf|x-envoy)-.*|.*-(request|trace|correlation)-?id|` +
	`x-(cache.*|frame-options|content-type-options|xss-protection|powered-by|served-by|timer))$`)

// headers returns those of a response that a test may need.
func (r *redactor) headers(header http.Header) (kept []providers.Param) {
	for _, cookie := range (&http.Response{Header: header}).Cookies() {
		if len(cookie.Value) >= 8 && keyLike.MatchString(cookie.Value) {
			r.placeholder(cookie.Value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		value := r.named(name, strings.Join(header[name], ", "))
		if !noise.MatchString(strings.ToLower(name)) {
			kept = append(kept, providers.Param{Name: name, Value: value})
		}
	}
	return kept
}

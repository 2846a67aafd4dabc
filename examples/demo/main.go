// Demo starts a sample shop API on loopback, and loads it into SQLite with the
// real decant command, in a temporary folder.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/decant/decant/examples/internal/binary"
	"github.com/decant/decant/examples/internal/shop"
	"github.com/decant/decant/internal/each"
)

var steps = [][]string{
	{"plan", "-out=shop.plan"},
	{"apply", "shop.plan"},
	{"query", "SELECT * FROM orders ORDER BY id LIMIT 5"},
	{"query", "SELECT * FROM order_items ORDER BY order_id, sku LIMIT 5"},
}

func main() {
	serve := flag.Bool("serve", false, "keep the API up afterwards, until Ctrl-C")
	port := flag.Int("port", 8642, "the API's port with -serve")
	flag.Parse()
	if !*serve {
		*port = 0 // any free one
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout, *port, *serve)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, port int, serve bool) error {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return fmt.Errorf("%w; choose another port with -port", err)
	}
	server := &http.Server{Handler: shop.Sample.Handler()}
	defer server.Close()
	go func() { _ = server.Serve(listener) }() // ends with Close
	api := "http://" + listener.Addr().String()

	dir, err := os.MkdirTemp("", "decant-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	fmt.Fprintf(out, "A sample shop with %d orders is at %s/orders.\nBuilding decant...\n", shop.Sample.Orders, api)
	decant, err := prepare(ctx, dir, api)
	if err != nil {
		return err
	}
	for _, args := range steps {
		fmt.Fprintf(out, "\n$ decant %s\n", strings.Join(each.Map(args, asTyped), " "))
		cmd := decant.Command(ctx, args...)
		cmd.Stdout, cmd.Stderr = out, out
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("decant %s: %w", args[0], err)
		}
	}

	if !serve {
		fmt.Fprintln(out, "\nThat was examples/shop/main.hcl. Add -serve to keep the API up and try your own.")
		return nil
	}
	fmt.Fprintf(out, "\nThe API stays up until Ctrl-C. In an empty folder, try:\n\n  decant discover -out=shop.hcl %s/orders\n  decant apply\n", api)
	<-ctx.Done()
	return nil
}

// prepare puts the command and the shop's configuration in dir.
func prepare(ctx context.Context, dir, api string) (binary.Decant, error) {
	checkout, err := binary.Checkout(ctx)
	if err != nil {
		return binary.Decant{}, err
	}
	config, err := os.ReadFile(filepath.Join(checkout, "examples", "shop", "main.hcl"))
	if err != nil {
		return binary.Decant{}, err
	}
	if err := os.WriteFile(filepath.Join(dir, "main.hcl"), config, 0o600); err != nil {
		return binary.Decant{}, err
	}
	decant, err := binary.Build(ctx, dir)
	// DATABASE_URL is set so that the user's own is never touched.
	return decant.In(dir, "DECANT_VAR_api="+api, "DATABASE_URL=sqlite:decant.db"), err
}

func asTyped(arg string) string {
	if strings.Contains(arg, " ") {
		return strconv.Quote(arg)
	}
	return arg
}

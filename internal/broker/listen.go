package broker

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strconv"
)

func (b *Broker) listen() (err error) {
	if held := b.cfg.System; held != nil {
		b.socket, b.console, b.origin = held.Socket, held.Console, originOf(held.Console)
		return nil
	}
	path := b.cfg.Home.Socket()
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) { // left by a crash; we hold the lock
		return err
	}
	if b.socket, err = net.Listen("unix", path); err != nil {
		return err
	}
	if err := os.Chmod(path, 0o600); err != nil || b.cfg.Console == nil {
		return err
	}
	for _, port := range []int{b.cfg.ConsolePort, 0, 0, 0} {
		if b.console, err = listenLoopback(port); err == nil {
			b.origin = originOf(b.console)
			break
		}
	}
	return err
}

func originOf(console []net.Listener) string {
	return fmt.Sprintf("http://localhost:%d", console[0].Addr().(*net.TCPAddr).Port)
}

// listenLoopback takes the port on both addresses of "localhost", so that no
// other program can answer a browser on the one that we left free.
func listenLoopback(port int) ([]net.Listener, error) {
	v4, err := net.Listen("tcp4", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return nil, err
	}
	v6, err := net.Listen("tcp6", "[::1]:"+strconv.Itoa(v4.Addr().(*net.TCPAddr).Port))
	if err == nil {
		return []net.Listener{v4, v6}, nil
	}
	if probe, noIPv6 := net.Listen("tcp6", "[::1]:0"); noIPv6 == nil {
		return nil, errors.Join(err, probe.Close(), v4.Close())
	}
	return []net.Listener{v4}, nil
}

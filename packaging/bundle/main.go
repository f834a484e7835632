// Bundle packs one built binary as an .mcpb, which Claude Desktop installs when
// it is opened. A manifest cannot choose by processor, so each has its own bundle.
package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 6 {
		log.Fatal("usage: bundle BINARY VERSION OS ARCH DIR")
	}
	binary, version, system, arch, dir := os.Args[1], os.Args[2], os.Args[3], os.Args[4], os.Args[5]
	if err := pack(filepath.Join(dir, fmt.Sprintf("postern_%s_%s_%s.mcpb", version, system, arch)), binary, version, system); err != nil {
		log.Fatal(err)
	}
}

func manifest(program, version, system string) ([]byte, error) {
	if system == "windows" {
		system = "win32"
	}
	type object = map[string]any
	return json.MarshalIndent(object{
		"manifest_version": "0.3",
		"name":             "postern",
		"display_name":     "Postern",
		"version":          version,
		"description":      "Let Claude work in your Google accounts, while you alone decide what it may do.",
		"author":           object{"name": "The Postern authors"},
		"server": object{
			"type":        "binary",
			"entry_point": program,
			"mcp_config":  object{"command": "${__dirname}/" + program, "args": []string{"mcp", "--all-tools"}},
		},
		"tools_generated": true,
		// Postern has no service of its own. The one outside service that sees any data is Google.
		"privacy_policies": []string{"https://policies.google.com/privacy"},
		"compatibility":    object{"platforms": []string{system}},
	}, "", "  ")
}

func pack(path, binary, version, system string) error {
	name := filepath.Base(binary)
	program, errProgram := os.ReadFile(binary)
	built, errBuilt := os.Stat(binary)
	described, errManifest := manifest(name, version, system)
	if err := errors.Join(errProgram, errBuilt, errManifest, os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return err
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	add := func(name string, mode fs.FileMode, data []byte) error {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: built.ModTime()}
		header.SetMode(mode)
		w, err := archive.CreateHeader(header)
		if err == nil {
			_, err = w.Write(data)
		}
		return err
	}
	if err := errors.Join(add("manifest.json", 0o644, described), add(name, 0o755, program), archive.Close()); err != nil {
		return err
	}
	return os.WriteFile(path, packed.Bytes(), 0o644)
}

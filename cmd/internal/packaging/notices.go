package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// muslNotice is where Debian and Ubuntu keep the licence of the C library in the static build.
const muslNotice = "/usr/share/doc/musl/copyright"

var noticeName = regexp.MustCompile(`(?i)^(licen[sc]e|copying|notice|patents)([-.](md|txt|mit|apache.*))?$`)

// notices joins the licence files of Go and of every module that any build links. A module with none is an error.
func notices() ([]byte, error) {
	modules := map[string]string{}
	for _, system := range []string{"linux", "darwin"} {
		listed, err := goOutput(system, "list", "-deps", "-f", `{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{"\n"}}{{end}}{{end}}`, "./cmd/baton")
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(listed) {
			if module, dir, found := strings.Cut(strings.TrimSpace(line), " "); found {
				modules[module] = dir
			}
		}
	}
	goRoot, err := goOutput(runtime.GOOS, "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	files := map[string]string{"Go": filepath.Join(strings.TrimSpace(goRoot), "LICENSE")}
	if runtime.GOOS == "linux" {
		files["musl"] = muslNotice
	}
	for module, dir := range modules {
		before := len(files)
		err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && noticeName.MatchString(entry.Name()) && !strings.Contains(path, "/testdata/") {
				files[module+strings.TrimPrefix(path, dir)] = path
			}
			return err
		})
		if err != nil || len(files) == before {
			return nil, errors.Join(fmt.Errorf("found no licence for %s", module), err)
		}
	}
	text := []byte("Baton's program includes the works below. These are their notices, and not a licence for Baton itself.\n")
	for _, name := range slices.Sorted(maps.Keys(files)) {
		content, err := os.ReadFile(files[name])
		if err != nil {
			return nil, fmt.Errorf("the notice of %s: %w; see docs/contributing.md for what a release needs", name, err)
		}
		text = fmt.Appendf(text, "\n==== %s ====\n\n%s", name, content)
	}
	return text, nil
}

func goOutput(system string, args ...string) (string, error) {
	command := exec.Command("go", args...)
	command.Env, command.Stderr = append(os.Environ(), "GOOS="+system, "CGO_ENABLED=1"), os.Stderr
	output, err := command.Output()
	return string(output), err
}

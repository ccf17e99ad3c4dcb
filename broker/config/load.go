package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/pelletier/go-toml/v2"

	"github.com/baton/baton/claims"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
	"github.com/baton/baton/proto/note"
)

// goodFile holds the texts of the files that last loaded, in the data folder.
const goodFile = "good-settings.json"

// Load reads the settings of the project with this data folder.
func Load(dataDir string) (Config, error) {
	config, _, err := load(dataDir)
	return config, err
}

func load(dataDir string) (config Config, texts [][]byte, fault error) {
	config, texts = Default(), [][]byte{}
	for _, file := range Files(dataDir) {
		raw, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if texts = append(texts, raw); err == nil {
			err = config.overlay(raw)
		}
		if err != nil && fault == nil {
			fault = proto.Errorf(proto.CodeInvalid, "%s: %v", file, err).
				WithHint("Correct or remove that setting. The settings are listed by:  baton help settings")
		}
	}
	if fault != nil {
		config = Default()
	}
	return config, texts, fault
}

// Keep is Load that also stores good settings for LastGood.
func Keep(dataDir string) (Config, error) {
	config, texts, err := load(dataDir)
	file := filepath.Join(dataDir, goodFile)
	content, _ := json.Marshal(texts) // Bytes always encode.
	if old, _ := os.ReadFile(file); err == nil && !bytes.Equal(old, content) {
		_ = renameio.WriteFile(file, content, 0o600, renameio.WithTempDir(dataDir)) // The earlier ones then stay.
	}
	return config, err
}

var errNeverGood = errors.New("no earlier settings are known")

// LastGood is Load, but with its error it returns the settings that were last good. A
// wish to fail closed is honoured even in a faulty file.
func LastGood(dataDir string) (Config, error) {
	config, faulty, fault := load(dataDir)
	if fault == nil {
		return config, nil
	}
	var good [][]byte
	if content, _ := os.ReadFile(filepath.Join(dataDir, goodFile)); json.Unmarshal(content, &good) != nil {
		fault = errors.Join(fault, errNeverGood)
	}
	for _, raw := range good {
		_ = config.overlay(raw) // It was good.
	}
	for line := range bytes.Lines(bytes.Join(faulty, []byte("\n"))) {
		var alone Config
		if toml.Unmarshal(bytes.TrimPrefix(line, []byte("\ufeff")), &alone) == nil && alone.HookFailClosed {
			config.HookFailClosed = true
		}
	}
	return config, fault
}

// Usable is LastGood with an error only if there have never been good settings.
func Usable(dataDir string) (config Config, fault, err error) {
	if config, fault = LastGood(dataDir); errors.Is(fault, errNeverGood) {
		return config, nil, proto.AsError(fault)
	}
	return config, fault, nil
}

func (c *Config) overlay(raw []byte) error {
	text, err := note.Decode(raw)
	if err != nil {
		return err
	}
	earlier := c.Launchers
	c.Launchers = nil
	err = toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(c)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		key := strings.Join(unknown.Errors[0].Key(), ".")
		nearest, _ := display.Nearest(key, settingNames())
		return fmt.Errorf("line %d: there is no setting %q; the nearest is %q", line, key, nearest)
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		return fmt.Errorf("line %d: %s", line, strings.TrimPrefix(malformed.Error(), "toml: "))
	}
	if err != nil {
		return err
	}
	if err := c.mergeLaunchers(earlier); err != nil {
		return err
	}
	return c.validate()
}

func (c *Config) mergeLaunchers(earlier map[proto.LauncherName]Launcher) error {
	if earlier == nil {
		earlier = map[proto.LauncherName]Launcher{}
	}
	for name, launcher := range c.Launchers {
		folded, err := proto.ParseName(string(name))
		if err != nil {
			return fmt.Errorf("launcher: %w", err)
		}
		if err := launcher.validate(proto.LauncherName(folded)); err != nil {
			return err
		}
		earlier[proto.LauncherName(folded)] = launcher
	}
	c.Launchers = earlier
	return nil
}

func (c *Config) validate() error {
	for _, setting := range c.Settings() {
		if strings.HasPrefix(setting.Value, "-") {
			return fmt.Errorf("%s must not be negative", setting.Name)
		}
	}
	if c.Lease.Duration == 0 || c.KeepHistory.Duration == 0 {
		return errors.New("lease and keep_history must be longer than 0s")
	}
	for i, name := range c.Fallback {
		c.Fallback[i] = proto.LauncherName(strings.ToLower(strings.TrimSpace(string(name))))
	}
	for i, zone := range c.Shared {
		parsed, err := claims.Parse(string(zone))
		if err != nil {
			return fmt.Errorf("shared: %w", err)
		}
		c.Shared[i] = parsed
	}
	return nil
}

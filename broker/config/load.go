package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/baton/baton/claims"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/note"
)

// Load reads the settings of the project with this data folder.
func Load(dataDir string) (Config, error) {
	config := Default()
	for _, file := range Files(dataDir) {
		raw, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = config.overlay(raw)
		}
		if err != nil {
			return Default(), proto.Errorf(proto.CodeInvalid, "%s: %v", file, err).
				WithHint("Correct or remove that setting. The settings are listed by:  baton help settings")
		}
	}
	return config, nil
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
		nearest, _ := proto.Nearest(key, settingNames())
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
	for i, zone := range c.Shared {
		parsed, err := claims.Parse(string(zone))
		if err != nil {
			return fmt.Errorf("shared: %w", err)
		}
		c.Shared[i] = parsed
	}
	return nil
}

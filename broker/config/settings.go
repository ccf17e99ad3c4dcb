package config

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/baton/baton/proto"
)

// Setting is one line of the reference.
type Setting struct {
	Name string
	// Value is written as in config.toml.
	Value string
	Help  string
}

// Settings lists every setting with its value in c.
func (c Config) Settings() []Setting { return settingsOf(reflect.ValueOf(c), "") }

func settingsOf(table reflect.Value, prefix string) []Setting {
	var settings []Setting
	for field, value := range table.Fields() {
		name := prefix + field.Tag.Get("toml")
		switch help := field.Tag.Get("help"); {
		case help != "":
			settings = append(settings, Setting{Name: name, Value: spell(value), Help: help})
		case field.Anonymous:
			settings = append(settings, settingsOf(value, prefix)...)
		case value.Kind() == reflect.Map:
			settings = append(settings, settingsOf(reflect.Zero(field.Type.Elem()), name+".NAME.")...)
		case value.Kind() == reflect.Struct:
			settings = append(settings, settingsOf(value, name+".")...)
		}
	}
	return settings
}

func spell(value reflect.Value) string {
	if duration, ok := reflect.TypeAssert[proto.Duration](value); ok {
		return strconv.Quote(strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(duration.String()))
	}
	switch value.Kind() {
	case reflect.String:
		return strconv.Quote(value.String())
	case reflect.Slice:
		items := make([]string, value.Len())
		for i := range items {
			items[i] = spell(value.Index(i))
		}
		return "[" + strings.Join(items, ", ") + "]"
	default:
		return fmt.Sprint(value)
	}
}

func settingNames() []string {
	var names []string
	for _, setting := range Default().Settings() {
		names = append(names, setting.Name)
	}
	return names
}

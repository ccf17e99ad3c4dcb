package shell

import (
	"slices"
	"strings"
)

// argumentList is a command line in the usual Unix form.
type argumentList struct {
	options  map[string]string
	operands []string
	// values has an entry for each time that an option is given.
	values map[string][]string
}

func (a argumentList) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, given := a.options[name]
		return given
	})
}

// all lists the values of an option under any of its names.
func (a argumentList) all(names ...string) (values []string) {
	for _, name := range names {
		values = append(values, a.values[name]...)
	}
	return values
}

// parseArguments is told the letters and the long options that take a value.
func parseArguments(arguments []string, valuedLetters string, valuedNames ...string) argumentList {
	parsed := argumentList{options: map[string]string{}, values: map[string][]string{}}
	next := func() (value string) {
		if len(arguments) > 0 {
			value, arguments = arguments[0], arguments[1:]
		}
		return value
	}
	for len(arguments) > 0 {
		switch argument := next(); {
		case argument == "--":
			parsed.operands = append(parsed.operands, arguments...)
			return parsed
		case strings.HasPrefix(argument, "--"):
			name, value, attached := strings.Cut(argument[2:], "=")
			if !attached && slices.Contains(valuedNames, name) {
				value = next()
			}
			parsed.options[name] = value
			parsed.values[name] = append(parsed.values[name], value)
		case strings.HasPrefix(argument, "-"):
			for at := 1; at < len(argument); at++ {
				letter := argument[at : at+1]
				parsed.options[letter] = argument[at+1:]
				parsed.values[letter] = append(parsed.values[letter], argument[at+1:])
				if strings.Contains(valuedLetters, letter) {
					if at+1 == len(argument) {
						parsed.options[letter] = next()
						parsed.values[letter][len(parsed.values[letter])-1] = parsed.options[letter]
					}
					break
				}
			}
		default:
			parsed.operands = append(parsed.operands, argument)
		}
	}
	return parsed
}

func last(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}

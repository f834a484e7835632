package tool

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Canonical spells the arguments so that two calls which mean the same read
// the same, whatever the order of keys, the absent values, the space around a
// string, or the order and case of a list of addresses.
func (in Input) Canonical() string { return canonical(reflect.ValueOf(in.Args)) }

func canonical(v reflect.Value) string {
	var parts []string
	switch {
	case decodesItself(v.Type()):
		return fmt.Sprintf("%#v", v.Interface())
	case v.Kind() == reflect.Pointer && !v.IsNil():
		return "&" + canonical(v.Elem())
	case v.Kind() == reflect.Struct:
		for _, p := range paramsOf(v.Type()) {
			parts = append(parts, p.Name+"="+canonical(v.FieldByIndex(p.index)))
		}
	case v.Kind() == reflect.Slice:
		addresses := v.Type().Elem().Kind() == reflect.String
		for i := range v.Len() {
			parts = append(parts, canonical(v.Index(i)))
			addresses = addresses && strings.Contains(parts[i], "@")
		}
		if addresses {
			for i := range parts {
				parts[i] = strings.ToLower(parts[i])
			}
			slices.Sort(parts)
		}
	case v.Kind() == reflect.String:
		return fmt.Sprintf("%q", strings.TrimSpace(v.String()))
	default:
		return fmt.Sprint(v)
	}
	return "{" + strings.Join(parts, ",") + "}"
}

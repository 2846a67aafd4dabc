package expr

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// library is the functions that Terraform users know, by Terraform's names.
var library = &hcl.EvalContext{Functions: map[string]function.Function{
	"abs":             stdlib.AbsoluteFunc,
	"alltrue":         fold(cty.Bool, cty.True, cty.Value.And),
	"anytrue":         fold(cty.Bool, cty.False, cty.Value.Or),
	"base64decode":    ofText(base64Decode),
	"base64encode":    ofBytes(base64.StdEncoding.EncodeToString),
	"basename":        ofPath(path.Base),
	"ceil":            stdlib.CeilFunc,
	"chunklist":       stdlib.ChunklistFunc,
	"coalescelist":    stdlib.CoalesceListFunc,
	"compact":         stdlib.CompactFunc,
	"concat":          stdlib.ConcatFunc,
	"contains":        contains,
	"csvdecode":       stdlib.CSVDecodeFunc,
	"dirname":         ofPath(path.Dir),
	"distinct":        stdlib.DistinctFunc,
	"element":         stdlib.ElementFunc,
	"endswith":        textTest(strings.HasSuffix),
	"flatten":         stdlib.FlattenFunc,
	"floor":           stdlib.FloorFunc,
	"format":          stdlib.FormatFunc,
	"formatdate":      stdlib.FormatDateFunc,
	"formatlist":      stdlib.FormatListFunc,
	"indent":          stdlib.IndentFunc,
	"index":           indexOf,
	"keys":            stdlib.KeysFunc,
	"length":          length,
	"log":             stdlib.LogFunc,
	"lower":           stdlib.LowerFunc,
	"max":             stdlib.MaxFunc,
	"md5":             ofBytes(func(b []byte) string { return fmt.Sprintf("%x", md5.Sum(b)) }),
	"min":             stdlib.MinFunc,
	"one":             one,
	"parseint":        stdlib.ParseIntFunc,
	"pow":             stdlib.PowFunc,
	"range":           stdlib.RangeFunc,
	"regex":           stdlib.RegexFunc,
	"regexall":        stdlib.RegexAllFunc,
	"replace":         replace,
	"reverse":         stdlib.ReverseListFunc,
	"setintersection": stdlib.SetIntersectionFunc,
	"setproduct":      stdlib.SetProductFunc,
	"setsubtract":     stdlib.SetSubtractFunc,
	"setunion":        stdlib.SetUnionFunc,
	"sha1":            ofBytes(func(b []byte) string { return fmt.Sprintf("%x", sha1.Sum(b)) }),
	"sha256":          ofBytes(func(b []byte) string { return fmt.Sprintf("%x", sha256.Sum256(b)) }),
	"sha512":          ofBytes(func(b []byte) string { return fmt.Sprintf("%x", sha512.Sum512(b)) }),
	"signum":          stdlib.SignumFunc,
	"slice":           stdlib.SliceFunc,
	"sort":            stdlib.SortFunc,
	"split":           stdlib.SplitFunc,
	"startswith":      textTest(strings.HasPrefix),
	"strcontains":     textTest(strings.Contains),
	"strrev":          stdlib.ReverseFunc,
	"substr":          stdlib.SubstrFunc,
	"sum":             fold(cty.Number, cty.Zero, cty.Value.Add),
	"timeadd":         timeadd,
	"timecmp":         timecmp,
	"title":           stdlib.TitleFunc,
	"tobool":          stdlib.MakeToFunc(cty.Bool),
	"tolist":          stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)),
	"tomap":           stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
	"tonumber":        stdlib.MakeToFunc(cty.Number),
	"toset":           stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),
	"trim":            stdlib.TrimFunc,
	"trimprefix":      stdlib.TrimPrefixFunc,
	"trimsuffix":      stdlib.TrimSuffixFunc,
	"upper":           stdlib.UpperFunc,
	"values":          stdlib.ValuesFunc,
	"yamldecode":      yaml.YAMLDecodeFunc,
	"zipmap":          stdlib.ZipmapFunc,
}}

func define(result cty.Type, run func([]cty.Value) (cty.Value, error), params ...cty.Type) function.Function {
	spec := function.Spec{
		Type: function.StaticReturnType(result),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return run(args) },
	}
	for i, t := range params {
		spec.Params = append(spec.Params, function.Parameter{Name: [...]string{"first", "second", "third"}[i], Type: t})
	}
	return function.New(&spec)
}

func ofText(run func(string) (string, error)) function.Function {
	return define(cty.String, func(args []cty.Value) (cty.Value, error) {
		text, err := run(args[0].AsString())
		return cty.StringVal(text), err
	}, cty.String)
}

func ofBytes(run func([]byte) string) function.Function {
	return ofText(func(text string) (string, error) { return run([]byte(text)), nil })
}

// ofPath takes either slash, so that it gives the same on every system.
func ofPath(run func(string) string) function.Function {
	return ofText(func(text string) (string, error) { return run(strings.ReplaceAll(text, `\`, "/")), nil })
}

func textTest(test func(a, b string) bool) function.Function {
	return define(cty.Bool, func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(test(args[0].AsString(), args[1].AsString())), nil
	}, cty.String, cty.String)
}

func fold(t cty.Type, start cty.Value, step func(a, b cty.Value) cty.Value) function.Function {
	return define(t, func(args []cty.Value) (cty.Value, error) {
		result := start
		for _, item := range args[0].Elements() {
			if item.IsNull() {
				return cty.NilVal, errors.New("the list holds a null")
			}
			result = step(result, item)
		}
		return result, nil
	}, cty.List(t))
}

func base64Decode(text string) (string, error) {
	decoded, err := base64.StdEncoding.DecodeString(text)
	if err == nil && !utf8.Valid(decoded) {
		err = errors.New("the decoded bytes are not UTF-8 text")
	}
	return string(decoded), err
}

var length = define(cty.Number, func(args []cty.Value) (cty.Value, error) {
	switch {
	case args[0].Type() == cty.String:
		return stdlib.Strlen(args[0])
	case args[0].Type().IsObjectType():
		return cty.NumberIntVal(int64(args[0].LengthInt())), nil
	}
	return stdlib.Length(args[0])
}, cty.DynamicPseudoType)

// isRegex reports whether replace takes a pattern as a regular expression.
func isRegex(pattern string) bool {
	return len(pattern) > 1 && strings.HasPrefix(pattern, "/") && strings.HasSuffix(pattern, "/")
}

var replace = define(cty.String, func(args []cty.Value) (cty.Value, error) {
	if old := args[1].AsString(); isRegex(old) {
		return stdlib.RegexReplace(args[0], cty.StringVal(old[1:len(old)-1]), args[2])
	}
	return stdlib.Replace(args[0], args[1], args[2])
}, cty.String, cty.String, cty.String)

// contains gives a null a type. Without one, cty answers that it does not know.
var contains = function.New(&function.Spec{
	Params: []function.Parameter{stdlib.ContainsFunc.Params()[0], {Name: "value", Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true}},
	Type:   function.StaticReturnType(cty.Bool),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		if args[1].IsNull() {
			return stdlib.Contains(args[0], cty.NullVal(cty.String))
		}
		return stdlib.Contains(args[0], args[1])
	},
})

var indexOf = define(cty.Number, func(args []cty.Value) (cty.Value, error) {
	if t := args[0].Type(); !t.IsListType() && !t.IsTupleType() {
		return cty.NilVal, errors.New("the first argument must be a list")
	}
	for position, item := range args[0].Elements() {
		if same := item.Equals(args[1]); !same.IsKnown() {
			return cty.UnknownVal(cty.Number), nil
		} else if same.True() {
			return position, nil
		}
	}
	return cty.NilVal, errors.New("the list does not hold the value")
}, cty.DynamicPseudoType, cty.DynamicPseudoType)

var one = define(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
	switch items := args[0].AsValueSlice(); len(items) {
	case 0:
		return cty.NullVal(cty.DynamicPseudoType), nil
	case 1:
		return items[0], nil
	}
	return cty.NilVal, errors.New("the list has more than one element")
}, cty.List(cty.DynamicPseudoType))

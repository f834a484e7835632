package message

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// markdownToHTML renders a body so that the HTML can do nothing that its
// source does not show. The parser does not know raw HTML, which therefore
// stays text. An image becomes a link, so nothing loads by itself. A link that
// is not to a web page, an address or a telephone number loses its target.
func markdownToHTML(source string) (string, error) {
	rawHTML := func(v util.PrioritizedValue) bool {
		return v.Value == parser.NewHTMLBlockParser() || v.Value == parser.NewRawHTMLParser()
	}
	markdown := goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(slices.DeleteFunc(parser.DefaultBlockParsers(), rawHTML)...),
			parser.WithInlineParsers(slices.DeleteFunc(parser.DefaultInlineParsers(), rawHTML)...),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
			parser.WithASTTransformers(util.Prioritized(linkGuard{}, 0)),
		)),
		goldmark.WithExtensions(extension.Table, extension.Strikethrough),
		goldmark.WithRendererOptions(html.WithHardWraps()),
	)
	var out strings.Builder
	err := markdown.Convert([]byte(source), &out)
	return out.String(), err
}

type linkGuard struct{}

func (linkGuard) Transform(doc *ast.Document, reader text.Reader, _ parser.Context) {
	guardLinks(doc, reader.Source())
}

func guardLinks(parent ast.Node, source []byte) {
	var next ast.Node
	for child := parent.FirstChild(); child != nil; child = next {
		next = child.NextSibling()
		guardLinks(child, source)
		switch n := child.(type) {
		case *ast.Image:
			if !n.HasChildren() {
				n.AppendChild(n, ast.NewString(n.Destination))
			}
			relink(n, n.Destination)
		case *ast.Link:
			relink(n, n.Destination)
		case *ast.AutoLink:
			if n.AutoLinkType == ast.AutoLinkURL && !safeLink(n.URL(source)) {
				parent.ReplaceChild(parent, n, ast.NewString(n.Label(source)))
			}
		}
	}
}

// relink replaces n with a bare link around its children, or with just them.
func relink(n ast.Node, destination []byte) {
	parent := n.Parent()
	link := ast.NewLink()
	link.Destination = destination
	safe := safeLink(destination)
	for child := n.FirstChild(); child != nil; child = n.FirstChild() {
		if safe {
			link.AppendChild(link, child)
		} else {
			parent.InsertBefore(parent, n, child)
		}
	}
	if safe {
		parent.InsertBefore(parent, n, link)
	}
	parent.RemoveChild(parent, n)
}

func safeLink(destination []byte) bool {
	scheme, _, ok := strings.Cut(string(destination), ":")
	return ok && slices.Contains([]string{"http", "https", "mailto", "tel"}, strings.ToLower(scheme))
}

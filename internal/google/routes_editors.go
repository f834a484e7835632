package google

import "postern/internal/access"

// editorRoutes are Docs and Sheets, which Drive's operations govern.
func editorRoutes() []Route {
	return []Route{
		{Method: "GET", Host: hostDocs, Path: "/v1/documents/*", Cost: 1, Ops: anyOf(access.DriveRead, access.DriveUpdate)},
		{Method: "GET", Host: hostSheets, Path: "/v4/spreadsheets/*", Cost: 1, Ops: anyOf(access.DriveRead, access.DriveUpdate)},
	}
}

package google

import "postern/internal/access"

func driveRoutes() []Route {
	return []Route{
		{Method: "GET", Host: hostAPIs, Path: "/drive/v3/files", Cost: 100, Ops: anyOf(access.DriveList)},
	}
}

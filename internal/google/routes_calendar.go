package google

import "postern/internal/access"

func calendarRoutes() []Route {
	return []Route{
		{Method: "GET", Host: hostAPIs, Path: "/calendar/v3/users/me/calendarList", Cost: 1, Ops: anyOf(access.CalendarRead)},
	}
}

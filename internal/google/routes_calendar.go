package google

import "postern/internal/access"

func calendarRoutes() []Route {
	return []Route{
		{Method: "GET", Host: hostAPIs, Path: "/calendar/v3/users/me/calendarList", Cost: 1, Ops: anyOf(access.CalendarRead)},
	}
}

func tasksRoutes() []Route {
	return []Route{
		{Method: "GET", Host: hostTasks, Path: "/tasks/v1/users/@me/lists", Cost: 1, Ops: anyOf(access.TasksRead, access.TasksWrite)},
	}
}

func contactsRoutes() []Route {
	return []Route{
		{Method: "GET", Host: hostPeople, Path: "/v1/people:searchContacts", Cost: 1, Ops: anyOf(access.ContactsRead)},
	}
}

package tool

import "context"

// PageOf is [Merge] for one account's list that has been read whole.
func PageOf[T any](ctx context.Context, c *Call, page Page, whole Listed[T]) ([]T, More, error) {
	fetch := func(context.Context, *Call, string, int) (Listed[T], error) { return whole, nil }
	return Merge(ctx, Calls{Each: []*Call{c}}, page, fetch, nil)
}

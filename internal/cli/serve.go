package cli

import (
	"context"

	"github.com/spf13/cobra"

	"postern/internal/broker"
	"postern/internal/broker/api"
	"postern/internal/console"
	"postern/internal/harden"
	"postern/internal/home"
)

func (a *app) serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run the broker in the foreground",
		Long: `The broker alone holds the key and talks to Google. Other commands start it when
they need it, so this is for service managers and for seeing why it will not start.`,
		RunE: a.do(func(ctx context.Context, _ []string) error {
			dir, err := home.Find()
			if err != nil {
				return err
			}
			if err := keepOnly(api.Environment(dir)); err != nil {
				return err
			}
			if err := harden.Untraced(); err != nil {
				return err
			}
			config := broker.Standard(dir)
			config.Console = console.New
			b, err := broker.Open(config)
			if err != nil {
				return err
			}
			if a.err.IsTerminal() {
				a.err.Say("Serving %s. Ctrl-C stops.", dir)
			}
			return b.Serve(ctx)
		}),
	}
}

package sloctl

import (
	"embed"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// helpTexts has a file for each command and topic. In it, usageMark stands for the command's usage.
//
//go:embed help/*.txt
var helpTexts embed.FS

const (
	usageMark = "{{usage}}\n"
	helpWidth = 100
)

// addHelp adds the topics that several commands share, and has --help print the files of help/.
func addHelp(root *cobra.Command) {
	root.AddCommand(
		&cobra.Command{Use: "inputs", Short: "The formats that sloctl reads, and how to lay out a recording"},
		&cobra.Command{Use: "gate", Short: "What keeps --gate from passing when evidence is missing"},
	)
	root.SetUsageFunc(func(cmd *cobra.Command) error {
		_, err := fmt.Fprint(cmd.OutOrStderr(), usage(cmd))
		return err
	})
	cobraHelp := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		text, err := helpTexts.ReadFile("help/" + cmd.Name() + ".txt")
		if err != nil { // The command is one of Cobra's own, such as completion.
			cobraHelp(cmd, args)
			return
		}
		fmt.Fprint(cmd.OutOrStdout(), strings.Replace(string(text), usageMark, usage(cmd), 1))
	})
}

func usage(cmd *cobra.Command) string {
	var commands, topics string
	for _, sub := range cmd.Commands() {
		line := fmt.Sprintf("  %-12s%s\n", sub.Name(), sub.Short)
		if sub.IsAvailableCommand() {
			commands += line
		} else if sub.IsAdditionalHelpTopicCommand() {
			topics += line
		}
	}
	text := "Usage:\n  " + cmd.UseLine() + "\n"
	if commands != "" {
		text = "Usage:\n  " + cmd.CommandPath() + " COMMAND [flags]\n\nCommands:\n" + commands
	}
	if topics != "" {
		text += "\nTopics, for \"sloctl help TOPIC\":\n" + topics
	}
	return text + "\nFlags:\n" + cmd.Flags().FlagUsagesWrapped(helpWidth)
}

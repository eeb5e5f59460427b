package loopback

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestStopWaitsForAServerThatHandlesSignalsLate(t *testing.T) {
	const asServer = "HARNESS_TEST_SERVER"
	if os.Getenv(asServer) != "" {
		fmt.Println(Ready)
		time.Sleep(200 * time.Millisecond)
		stop := make(chan os.Signal, 1)
		signal.Notify(stop, os.Interrupt)
		<-stop
		return
	}
	command := exec.Command(os.Args[0], "-test.run", t.Name())
	command.Env = append(os.Environ(), asServer+"=1")
	server, err := Start(command, Ready)
	require.NoError(t, err)
	require.NoError(t, server.Stop())
}

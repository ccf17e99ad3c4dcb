package launch_test

import (
	"fmt"
	"os"
	"time"

	"github.com/baton/baton/broker/launch"
)

func Example() {
	child, err := launch.Start(launch.Command{Args: []string{"sleep", "60"}, Env: launch.CleanEnv(os.Environ())})
	if err != nil {
		panic(err)
	}
	fmt.Println(launch.Alive(child.Process()))
	child.Stop(time.Minute, nil)
	fmt.Println(launch.Alive(child.Process()), child.Wait().Status)
	// Output:
	// true
	// false 143
}

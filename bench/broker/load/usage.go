package main

import (
	"os"
	"syscall"
	"time"
	"unsafe"
)

// timed runs a step, and reports its duration and the processor time of this process and of the job's server.
func timed(work job, step func()) figures {
	startedAt, client, server := time.Now(), cpuSeconds(os.Getpid()), cpuSeconds(work.ServerPids...)
	step()
	return figures{
		"seconds":          time.Since(startedAt).Seconds(),
		"clientCpuSeconds": cpuSeconds(os.Getpid()) - client,
		"serverCpuSeconds": cpuSeconds(work.ServerPids...) - server,
	}
}

// cpuSeconds reads each process's CPU clock, as clock_getcpuclockid(3) names it. /proc counts only in steps of 10 ms.
func cpuSeconds(pids ...int) (seconds float64) {
	for _, pid := range pids {
		var spent syscall.Timespec
		clock := ^pid<<3 | 2
		if _, _, errno := syscall.Syscall(syscall.SYS_CLOCK_GETTIME, uintptr(clock), uintptr(unsafe.Pointer(&spent)), 0); errno != 0 {
			check(errno)
		}
		seconds += time.Duration(spent.Nano()).Seconds()
	}
	return seconds
}

package main

import (
	"context"
	"io"
	"net"
	"time"
)

// connected gives both ends of a TCP connection over loopback.
func connected() (near, far net.Conn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	defer listener.Close()
	near, err = net.Dial("tcp", listener.Addr().String())
	check(err)
	far, err = listener.Accept()
	check(err)
	return near, far
}

func write(socket net.Conn, buffer []byte) {
	_, err := socket.Write(buffer)
	check(err)
}

func read(socket net.Conn, buffer []byte) {
	_, err := io.ReadFull(socket, buffer)
	check(err)
}

// stream moves the job's records over a bare connection. Both ends are in this process, so its CPU is that of both.
func stream(_ context.Context, work job) figures {
	near, far := connected()
	repeat := func(move func(net.Conn, []byte), socket net.Conn) {
		buffer := make([]byte, work.RecordBytes)
		for range work.Records {
			move(socket, buffer)
		}
	}
	return timed(work, func() {
		go repeat(write, near)
		repeat(read, far)
	})
}

// echo sends one record at a time over a bare connection, and times its return.
func echo(_ context.Context, work job) figures {
	near, far := connected()
	go func() {
		for buffer := make([]byte, work.RecordBytes); ; write(far, buffer) {
			read(far, buffer)
		}
	}()
	buffer, delaysMs := make([]byte, work.RecordBytes), make([]float64, work.Records)
	for index := range delaysMs {
		sentAt := time.Now()
		write(near, buffer)
		read(near, buffer)
		delaysMs[index] = time.Since(sentAt).Seconds() * 1000
	}
	p50Ms, p99Ms := percentiles(delaysMs)
	return figures{"p50Ms": p50Ms, "p99Ms": p99Ms}
}

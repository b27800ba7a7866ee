// Command suggest adds a friendship between its two arguments, then prints whom the first might
// know. It reads ../service_config.json.
package main

//go:generate protoc -I../../../proto --go_out=. --go-grpc_out=. --go_opt=module=suggest,Mmutuals/v1/mutuals.proto=suggest/mutualsv1 --go-grpc_opt=module=suggest,Mmutuals/v1/mutuals.proto=suggest/mutualsv1 mutuals/v1/mutuals.proto

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/local"
	_ "google.golang.org/grpc/health" // Without this, healthCheckConfig is ignored.
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "suggest/mutualsv1"
)

const deadline = 10 * time.Second

func connect() (*grpc.ClientConn, error) {
	server := os.Getenv("MUTUALS_SERVER")
	if server == "" {
		server = "127.0.0.1:50051"
	}
	config, err := os.ReadFile("../service_config.json")
	if err != nil {
		return nil, err
	}
	transport := local.NewCredentials() // Plain text, and only to this machine.
	if caFile := os.Getenv("MUTUALS_TLS_CA"); caFile != "" {
		if transport, err = credentials.NewClientTLSFromFile(caFile, ""); err != nil {
			return nil, err
		}
	}
	return grpc.Dial(server, grpc.WithTransportCredentials(transport),
		grpc.WithDefaultServiceConfig(string(config)))
}

func run(user, friend string) error {
	conn, err := connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	mutuals := pb.NewMutualsServiceClient(conn)

	ctx, cancel := context.WithTimeout(context.Background(), deadline)
	defer cancel()
	ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+os.Getenv("MUTUALS_TOKEN"))

	added, err := mutuals.AddEdges(ctx, &pb.AddEdgesRequest{
		Edges: []*pb.Edge{{Source: user, Target: friend, Time: timestamppb.Now()}},
	})
	if err != nil {
		return err
	}
	page, err := mutuals.SuggestFriends(ctx, &pb.SuggestFriendsRequest{
		Node: user, MaxNamedMutuals: 3, MinRevision: added.GetRevision(),
	})
	if err != nil {
		return err
	}
	for _, suggestion := range page.GetSuggestions() {
		fmt.Println(suggestion.GetNode(), "knows", strings.Join(suggestion.GetMutuals(), ", "))
	}
	return nil
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: suggest USER FRIEND")
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

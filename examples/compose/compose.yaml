# Three nodes on one machine, which share a lake. Untested: no Docker engine has run this file. See docs/install.md.
#
#   export FRESHET_KEY=$(openssl rand -base64 64 | tr -d '\n')
#   docker compose up --build --wait
name: freshet

x-node: &node
  build: ../..
  restart: unless-stopped
  environment:
    FRESHET_KEY: ${FRESHET_KEY:?set FRESHET_KEY to a base64 key, and keep it for later starts}
    FRESHET_RAFT: ":8083"
    # By default each of the three would take half of the machine's.
    FRESHET_MEMORY: 1GiB
    # The nodes have a network of their own, and their ports are published on loopback alone.
    FRESHET_ALLOW_PLAINTEXT: "true"
  healthcheck:
    test: [CMD, freshet, cluster]
    interval: 5s
    start_period: 1m

services:
  node1:
    <<: *node
    command: [serve, --advertise, node1, --lake, /lake]
    ports: ["127.0.0.1:8081:8081", "127.0.0.1:8082:8082", "127.0.0.1:5433:5433"]
    volumes: ["node1:/var/lib/freshet", "lake:/lake"]
  node2:
    <<: *node
    command: [serve, --advertise, node2, --join, "http://node1:8081"]
    ports: ["127.0.0.1:8181:8081", "127.0.0.1:8182:8082", "127.0.0.1:5434:5433"]
    volumes: ["node2:/var/lib/freshet", "lake:/lake"]
  node3:
    <<: *node
    command: [serve, --advertise, node3, --join, "http://node1:8081"]
    ports: ["127.0.0.1:8281:8081", "127.0.0.1:8282:8082", "127.0.0.1:5435:5433"]
    volumes: ["node3:/var/lib/freshet", "lake:/lake"]

volumes:
  node1:
  node2:
  node3:
  lake:

export interface GatewayOptions {
  /** The port on the host's own loopback at which the harness expects the server. */
  serverPort: number;
  command: string[];
  /** Whether the server will connect to the harness. The gateway then stays, to forward those connections. */
  isServer: boolean;
}

/** Sent with a listening socket, whose connections the gateway forwards to this port. */
export interface ExposeRequest {
  port: number;
}

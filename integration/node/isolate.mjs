// Keeps the SDKs from the user's credentials and from every host but loopback.
// Import it before them.
import net from "node:net";

const home = process.env.EMPTY_HOME;

export function resetEnvironment() {
  for (const name of Object.keys(process.env)) {
    if (name.toUpperCase() !== "SYSTEMROOT") delete process.env[name];
  }
  Object.assign(process.env, {
    HOME: home,
    USERPROFILE: home,
    AWS_REGION: "us-east-1",
    AWS_EC2_METADATA_DISABLED: "true",
    METADATA_SERVER_DETECTION: "none",
  });
}
resetEnvironment();

const connect = net.Socket.prototype.connect;
net.Socket.prototype.connect = function (...args) {
  const { host } = args.flat()[0];
  if (host !== "127.0.0.1") throw new Error(`${host} is not on loopback`);
  return connect.apply(this, args);
};

// The system call filter of every sandbox. It refuses the parts of the kernel that builds and tests do not need and that
// exploits often use. ptrace stays, because debuggers need it.
import { constants } from "node:os";

const { ENOSYS, EPERM, EOPNOTSUPP } = constants.errno;

type Numbers = [x64: number, arm64: number];

const ARCHITECTURES: Record<string, { column: 0 | 1; auditId: number }> = {
  x64: { column: 0, auditId: 0xc000_003e },
  arm64: { column: 1, auditId: 0xc000_00b7 },
};

/** These fail as if the kernel lacked them, so that programs fall back to something else. */
const MISSING: Record<string, Numbers> = {
  add_key: [248, 217],
  request_key: [249, 218],
  keyctl: [250, 219],
  bpf: [321, 280],
  perf_event_open: [298, 241],
  userfaultfd: [323, 282],
  io_uring_setup: [425, 425],
  io_uring_enter: [426, 426],
  io_uring_register: [427, 427],
  kexec_load: [246, 104],
  kexec_file_load: [320, 294],
  init_module: [175, 105],
  finit_module: [313, 273],
  delete_module: [176, 106],
  open_by_handle_at: [304, 265],
  syslog: [103, 116],
  // A filter cannot read this call's flags. The C library then uses clone.
  clone3: [435, 435],
};

const CLONE: Numbers = [56, 220];
const UNSHARE: Numbers = [272, 97];
const SOCKET: Numbers = [41, 198];
const FALLOCATE: Numbers = [285, 47];
const CLONE_NEWUSER = 0x1000_0000;
/** A network namespace does not confine these sockets, which lead to a virtual machine's host. */
const AF_VSOCK = 40;
/** Calls with this bit belong to the x32 interface, which has its own numbers. */
const X32_BIT = 0x4000_0000;

/** Offsets in the kernel's `seccomp_data`. */
const FIELD = { call: 0, architecture: 4, firstArgument: 16 };
const TEST = { equals: 0x15, atLeast: 0x35, hasBit: 0x45 };

type Instruction = [code: number, skipIfTrue: number, skipIfFalse: number, value: number];

const load = (offset: number): Instruction => [0x20, 0, 0, offset];
const fail = (errno: number): Instruction => [0x06, 0, 0, 0x5_0000 | errno];
const ALLOW: Instruction = [0x06, 0, 0, 0x7fff_0000];
const when = (test: number, value: number, ...body: Instruction[]): Instruction[] => [
  [test, 0, body.length, value],
  ...body,
];

function compile({ column, auditId }: { column: 0 | 1; auditId: number }): Buffer {
  const onCall = (call: Numbers, ...body: Instruction[]): Instruction[] => when(TEST.equals, call[column], ...body);
  const failIfArgument = (test: number, value: number): Instruction[] => [
    load(FIELD.firstArgument),
    ...when(test, value, fail(EPERM)),
    ALLOW,
  ];
  const program: Instruction[] = [
    load(FIELD.architecture),
    [TEST.equals, 1, 0, auditId],
    fail(ENOSYS),
    load(FIELD.call),
    ...when(TEST.atLeast, X32_BIT, fail(ENOSYS)),
    ...Object.values(MISSING).flatMap((call) => onCall(call, fail(ENOSYS))),
    // A new user namespace would give its creator every capability, and with them mounts and packet filters.
    ...[CLONE, UNSHARE].flatMap((call) => onCall(call, ...failIfArgument(TEST.hasBit, CLONE_NEWUSER))),
    ...onCall(SOCKET, ...failIfArgument(TEST.equals, AF_VSOCK)),
    // This would take disk space at once and unseen. The C library then writes zeros, which the disk limit counts.
    ...onCall(FALLOCATE, fail(EOPNOTSUPP)),
    ALLOW,
  ];
  const bytes = Buffer.alloc(program.length * 8);
  for (const [index, [code, skipIfTrue, skipIfFalse, value]] of program.entries()) {
    bytes.writeUInt16LE(code, index * 8);
    bytes.set([skipIfTrue, skipIfFalse], index * 8 + 2);
    bytes.writeUInt32LE(value, index * 8 + 4);
  }
  return bytes;
}

const architecture = ARCHITECTURES[process.arch];

/** The compiled filter, or undefined on a processor whose call numbers are not listed here. */
export const SECCOMP_FILTER: Buffer | undefined = architecture && compile(architecture);

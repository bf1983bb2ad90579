import type { Delivery } from "#core/delivery.ts";
import type { CallRef } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { type Environment, resolveEnvironment } from "#machine/environment/environment.ts";
import type { ThreadMirror } from "#machine/git/thread-branches.ts";
import { Checkpoints } from "./checkpoints.ts";
import { countDelivery, countUntouched, fetchChildrensPushes } from "./delivery.ts";
import type { WorkspaceOwner } from "./owner.ts";
import { type CheckoutRequest, type Found, prepareCheckout } from "./prepare-checkout.ts";

/** One repo in a run's workspace, with its checkpoints and the count of what the run has delivered to it. */
export class RunCheckout {
  readonly mirror: ThreadMirror;
  readonly environment: Environment;
  /** Set once a writing run's files are ready. */
  checkpoints?: Checkpoints;
  private readonly services: Services;
  private readonly run: WorkspaceOwner;
  private readonly folder: string;
  /** The latest count, kept until a call may have changed it. */
  private counted?: Promise<Delivery>;

  constructor(services: Services, run: WorkspaceOwner, mirror: ThreadMirror, folder: string) {
    this.services = services;
    this.run = run;
    this.mirror = mirror;
    this.folder = folder;
    this.environment = resolveEnvironment(services, mirror.repo);
  }

  /** Creates, updates or restores the files, and returns their HEAD. */
  async prepare(request: CheckoutRequest, found: Found): Promise<string> {
    const { services, run, folder } = this;
    const { head, copy } = await prepareCheckout(services, request, found);
    if (request.workspace && copy) this.checkpoints = new Checkpoints(services, run, request.workspace, folder, copy);
    // An earlier attempt may have changed files after its last checkpoint.
    if (found.kept?.runId === run.id) this.checkpoints?.changed();
    return head;
  }

  /** Call this after a tool call that may have changed files, whether or not it succeeded. */
  changed(call?: CallRef): void {
    this.counted = undefined;
    this.checkpoints?.changed(call);
  }

  /** Counts what is pushed, and what exists only in the files. */
  delivery(): Promise<Delivery> {
    const { services, run, mirror, folder } = this;
    const pushed = { mirror, branch: run.branch ?? "" };
    this.counted ??= fetchChildrensPushes(services, run.id, mirror).then(() =>
      this.checkpoints
        ? countDelivery(services, { ...pushed, folder })
        : countUntouched(services, { ...pushed, history: run.history }),
    );
    return this.counted;
  }
}

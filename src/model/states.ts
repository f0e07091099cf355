import { ClusterStore } from "./assemble/cluster-store.ts";
import { splitClusters } from "./assemble/clusters.ts";
import { splitMoments } from "./assemble/moments.ts";
import { Placement } from "./assemble/placement.ts";
import type { Reading } from "./fact.ts";
import type { Snapshot } from "./snapshot.ts";

/** One Snapshot for each cluster at each time that the input shows. There is always one. */
export function buildSnapshots(readings: readonly Reading[]): Snapshot[] {
  const clusters = splitClusters(readings);
  const snapshots: Snapshot[] = [];

  for (const [cluster, ofCluster] of (clusters.length > 0 ? clusters : [readings]).entries()) {
    const placement = new Placement(ofCluster);
    let earlier: Snapshot | undefined;
    for (const moment of splitMoments(ofCluster, placement)) {
      earlier = new ClusterStore(moment, placement, { state: snapshots.length, cluster, earlier });
      snapshots.push(earlier);
    }
  }
  return snapshots;
}

//! Kubernetes, containers, virtual machines and infrastructure as code.

table! {
    "kubectl" => [
        "delete namespace|namespaces|ns|namespace/*|ns/*|project" CLUSTER_DELETE GRAVE "deletes the namespace {} and all in it",
        "delete --all|-A|--all-namespaces" CLUSTER_DELETE GRAVE "deletes every one of: {}",
        "delete pv|pvc|pv/*|pvc/*|persistentvolume*|*,pvc*|crd|crds|customresourcedefinition*|node|nodes|node/*" CLUSTER_DELETE GRAVE "runs {words} {}, and data can go with it",
        "delete pod|pods|po|pod/*|po/*|job|jobs|job/*" CLUSTER_DELETE NOTE "runs {words} {}",
        "delete" CLUSTER_DELETE SERIOUS "deletes {} from the cluster",
        "drain" CLUSTER_DELETE SERIOUS "evicts every pod from {}",
        "scale --replicas=0 --all" CLUSTER_DELETE SERIOUS "scales every workload to nothing",
        "scale --replicas=0" CLUSTER_DELETE MINOR "scales {} to nothing",
        "taint .. *:NoExecute" CLUSTER_DELETE SERIOUS "evicts the pods that do not tolerate it",
        "replace --force" CLUSTER_DELETE SERIOUS "deletes resources to replace them: {}",
        "apply --prune --all" CLUSTER_DELETE SERIOUS "deletes every resource that {} lacks",
        "apply --force|--prune" CLUSTER_DELETE MINOR "deletes resources to apply {}",
        "create clusterrolebinding --clusterrole=cluster-admin --user=system:anonymous|--group=system:unauthenticated" CLOUD_EXPOSE GRAVE "makes everyone a cluster administrator",
    ]
    "helm" => ["uninstall|delete|del|un" CLUSTER_DELETE SERIOUS "removes the release {}",]
    "helmfile" => ["destroy|delete" CLUSTER_DELETE SERIOUS "removes every release in the helmfile",]
    "eksctl" | "kops" | "argocd" | "velero" | "flux" | "istioctl" | "linkerd" => [
        ".. delete|uninstall" CLUSTER_DELETE SERIOUS "runs {words} on {}",
    ]
    "kubeadm" | "talosctl" | "microk8s" | "k0s" => ["reset" CLUSTER_DELETE GRAVE "wipes this cluster node",]
    "k3s-uninstall.sh" | "rke2-uninstall.sh" => ["" CLUSTER_DELETE GRAVE "wipes this cluster node",]
    "colima" | "orb" | "orbctl" | "rdctl" => ["delete|reset|factory-reset" CONTAINER_DATA SERIOUS "deletes the machine, with its containers and volumes",]
    "minikube" | "kind" | "k3d" => ["delete" CLUSTER_DELETE MINOR "deletes a local cluster", "cluster delete" CLUSTER_DELETE MINOR "deletes a local cluster",]
    "nomad" => [".. stop -purge" CLUSTER_DELETE SERIOUS "purges the job {}",]
    "docker" => [
        "volume rm|remove" CONTAINER_DATA SERIOUS "deletes the volume {} and its data",
        "volume prune" CONTAINER_DATA SERIOUS "deletes every unused volume and its data",
        "system prune --volumes" CONTAINER_DATA GRAVE "deletes every unused volume and its data",
        "system reset" CONTAINER_DATA GRAVE "deletes every container, image and volume",
        "machine rm|reset" CONTAINER_DATA SERIOUS "deletes the machine, with its containers and volumes",
        "rm -a|--all -f|--force" CONTAINER_DATA SERIOUS "removes every container, running or not",
        "system prune -a|--all" CONTAINER_DATA MINOR "deletes every stopped container and unused image",
        "compose down|rm -v|--volumes" CONTAINER_DATA SERIOUS "deletes the project's volumes and their data",
        ".. rm … -f|--force|-v|--volumes" CONTAINER_DATA SERIOUS "removes a whole list of containers, running or not",
        "rm -v|--volumes" CONTAINER_DATA MINOR "removes {} with its anonymous volumes",
        "stack|service rm|remove" CONTAINER_DATA MINOR "runs {words} on {}",
        "swarm leave -f|--force" CONTAINER_DATA SERIOUS "forces this node out of the swarm",
    ]
    "docker-compose" => ["down|rm -v|--volumes" CONTAINER_DATA SERIOUS "deletes the project's volumes and their data",]
    "vagrant" => ["destroy -f|--force" CONTAINER_DATA MINOR "deletes the machine and its disk",]
    "lxc" | "incus" | "multipass" => ["delete -f|--force|--purge" CONTAINER_DATA MINOR "deletes {} and its disk",]
    "virsh" => [
        "undefine --remove-all-storage" CONTAINER_DATA SERIOUS "deletes {} and its disks",
        "destroy" CONTAINER_DATA MINOR "cuts the power of {}",
        "vol-delete|vol-wipe|pool-delete" CONTAINER_DATA SERIOUS "runs {words} on {}",
    ]
    "qm" | "pct" => ["destroy" CONTAINER_DATA SERIOUS "deletes the guest {} and its disks",]
    "terraform" | "terragrunt" => [
        ".. plan|show|output|validate|list" INFRA_DESTROY NONE "",
        ".. destroy|destroy-all" INFRA_DESTROY GRAVE "destroys the infrastructure in this state",
        ".. apply -destroy|--destroy" INFRA_DESTROY GRAVE "destroys the infrastructure in this state",
        ".. apply -auto-approve|--auto-approve" INFRA_DESTROY SERIOUS "changes infrastructure without showing the plan",
        "state rm|push" INFRA_DESTROY SERIOUS "rewrites the state: {words} {}",
        "workspace delete -force|--force" INFRA_DESTROY SERIOUS "deletes the workspace {} and its state",
        "force-unlock" INFRA_DESTROY SERIOUS "breaks the lock that another run may hold",
    ]
    "pulumi" => [
        "destroy|down" INFRA_DESTROY GRAVE "destroys the stack's resources",
        "stack rm" INFRA_DESTROY SERIOUS "deletes the stack {} and its state",
        "state delete" INFRA_DESTROY SERIOUS "drops {} from the state",
        "up -y|--yes|--skip-preview" INFRA_DESTROY MINOR "changes infrastructure without review",
    ]
    "cdk" | "cdktf" | "aws-cdk" => ["destroy" INFRA_DESTROY GRAVE "destroys the stacks {}",]
    "kamal" | "serverless" | "sls" | "sst" | "sam" | "amplify" | "copilot" | "eb" => [
        "remove|delete|terminate" INFRA_DESTROY SERIOUS "removes the deployed application",
    ]
}

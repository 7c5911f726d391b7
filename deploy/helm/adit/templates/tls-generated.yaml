{{- if not .Values.tls.certManager.enabled }}
{{- $name := include "adit.name" . }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (print $name "-authority")).data }}
{{- $authority := dict }}
{{- if $kept }}
{{- $authority = buildCustomCert (get $kept "tls.crt") (get $kept "tls.key") }}
{{- else }}
{{- $authority = genPrivateKey "ecdsa" | genCAWithKey (print "Adit farm " $name) 10950 }}
{{- end -}}
apiVersion: v1
kind: Secret
metadata: {{- include "adit.metadata" (list . "tls" "authority") | nindent 2 }}
  annotations:
    # Rigs outside the cluster trust it, so it outlasts even an uninstall.
    helm.sh/resource-policy: keep
type: kubernetes.io/tls
data:
  tls.crt: {{ b64enc $authority.Cert }}
  tls.key: {{ b64enc $authority.Key }}

{{- range $role := list "coordinator" "worker" "operator" }}
{{- $hosts := eq $role "coordinator" | ternary (include "adit.hosts" $ | fromJson) (dict "names" list "addresses" list) }}
{{- $terms := list $authority.Cert $hosts | toJson | sha256sum }}
{{- $secret := lookup "v1" "Secret" $.Release.Namespace (printf "%s-%s-tls" $name $role) }}
{{- $data := $secret.data }}
{{- if ne (dig "metadata" "annotations" "checksum/terms" "" $secret) $terms }}
{{- /* Helm cannot write a URI among the names, so the role is the common name. */}}
{{- $pair := genPrivateKey "ecdsa" | genSignedCertWithKey (print "urn:adit:" $role) $hosts.addresses $hosts.names 3650 $authority }}
{{- $data = dict "tls.crt" (b64enc $pair.Cert) "tls.key" (b64enc $pair.Key) "ca.crt" (b64enc $authority.Cert) }}
{{- end }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "adit.metadata" (list $ "tls" (print $role "-tls")) | nindent 2 }}
  annotations:
    checksum/terms: {{ quote $terms }}
type: kubernetes.io/tls
data: {{ toJson $data }}
{{- end }}
{{- end }}

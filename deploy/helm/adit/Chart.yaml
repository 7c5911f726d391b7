apiVersion: v2
name: adit
description: Makes a farm of GPUs mine as one machine
type: application
version: 0.1.0
appVersion: 0.1.0

// A stand-in for MPSDK's headers, invented by dentpick from the SDK's public names. It is not the vendor's:
// field order, types, sizes and most enum values are made up, and a shim built on it drives no real arm.
#ifndef DENTPICK_STAND_IN_H
#define DENTPICK_STAND_IN_H
#include <cstdint>

typedef void* MP_HANDLE;
typedef int64_t Code;
typedef int32_t Integer;
typedef double Real;
constexpr Code E_MP_SUCCESS = 0;

enum MessageType { E_MP_HAR_ROBOT_STATUS_MSG_TYPE = 3 };
enum WorkMode { STAND_IN_MANUAL = 1, E_MP_WORKING_MODE_AUTO = 2 };
enum UserType { E_MP_USER_PROGRAMMER = 2 };
enum CallbackType { E_MP_CALLBACK_FUN_MOTION_STATE = 1 };
enum RunMode { E_MP_MOTION_EQUILIBRIUM_MODE = 1 };
enum TargetType { E_MP_TARGET_POSE_JNT = 1, E_MP_TARGET_POSE_EULER = 2 };

struct ST_COMMON_CALLBACK_DATA { void* pData; void* pUser; };
typedef void (*Callback)(ST_COMMON_CALLBACK_DATA*);

struct Pose { Real dX; Real dY; Real dZ; Real dRoll; Real dPitch; Real dYaw; };
struct Server { char szIpAddr[32]; Integer nPort; };
struct Message { MessageType eMessageType; Integer uPublishTime; };
struct Body { Pose stPoseE; };
struct Frame { Integer nCsType; Integer nCsID; };
struct Target { Integer nTargetId; TargetType eTargetType; Real szTargetPos[6]; };
struct Motion { Integer nSpeedPercent; Integer nBlendRadius; Frame stCsSelect; Integer nToolId; Integer nWorkPieceId; };

struct ST_ROBOT_CONNECT_INFO { Server stCtrlServerInfo; };
struct ST_HAR_SUBSCRIBE_MESSAGE_DATA { Message stMessage; Callback fCallback; void* pUserData; };
struct ST_ROBOT_WORK_MODE { WorkMode eWorkMode; };
struct ST_USER_INFO { UserType eUserType; char szUserPwd[64]; };
struct ST_MOTION_CALLBACK_DATA { CallbackType eType; Callback fCallback; void* pUserData; };
struct ST_MOTION_MODE { RunMode eMode; };
struct ST_MOTION_MOV_PARAM { Integer nPathID; Target stMotionTarget; Motion stMotionParam; };
struct ST_TOOL_SIMPLE_INFO { Integer nToolID; };
struct ST_TOOL_INDEX { Integer nToolID; };
struct ST_HAR_TOOL { Body stBody; };
struct ST_HAR_ROBOT_STATUS {
  Integer nJntNum; Real dJnt[6]; Pose stBasePose; Integer eServoStatus; Integer eMovStatus;
  Integer eEmergencyStatus; Integer eControllerStatus; Integer eSafetyGateStatus; Integer eRobotMotionMode;
  Real dCurMotionExecutionPercent;
};

extern "C" {
MP_HANDLE MP_CreateHandle();
Code MP_DestroyHandle(MP_HANDLE);
Code MP_ConnectRobotWithIP(MP_HANDLE, ST_ROBOT_CONNECT_INFO*);
Code MP_DisconnectRobot(MP_HANDLE);
Code MP_HAR_SubscribeMessage(MP_HANDLE, ST_HAR_SUBSCRIBE_MESSAGE_DATA*);
Code MP_HAR_UnsubscribeMessage(MP_HANDLE, Message*);
Code MP_GetRobotWorkMode(MP_HANDLE, ST_ROBOT_WORK_MODE*);
Code MP_SetRobotWorkMode(MP_HANDLE, ST_ROBOT_WORK_MODE*);
Code MP_RequestControlAccess(MP_HANDLE);
Code MP_ReleaseControlAccess(MP_HANDLE);
Code MP_SwitchUser(MP_HANDLE, ST_USER_INFO*);
Code MP_EliminateAllAlarm(MP_HANDLE);
Code MP_SetMotionUserCallback(MP_HANDLE, ST_MOTION_CALLBACK_DATA*);
Code MP_SetMotorOn(MP_HANDLE);
Code MP_SetMotorOff(MP_HANDLE);
Code MP_EnterRealTimeMotionMode(MP_HANDLE);
Code MP_ExitRealTimeMotionMode(MP_HANDLE);
Code MP_SetMotionRunMode(MP_HANDLE, ST_MOTION_MODE*);
Code MP_ClearMotionTarget(MP_HANDLE);
Code MP_AddMovjTarget(MP_HANDLE, ST_MOTION_MOV_PARAM*);
Code MP_AddMovlTarget(MP_HANDLE, ST_MOTION_MOV_PARAM*);
Code MP_StartRealTimeMotion(MP_HANDLE);
Code MP_StopRealTimeMotion(MP_HANDLE);
Code MP_GetActivateTool(MP_HANDLE, ST_TOOL_SIMPLE_INFO*);
Code MP_HAR_GetToolInfo(MP_HANDLE, ST_TOOL_INDEX*, ST_HAR_TOOL*);
}
#endif
